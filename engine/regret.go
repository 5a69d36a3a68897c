package engine

import (
	"context"
	"math"
	"math/bits"
	"time"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/tensor"
)

// DefaultIterations limits a regret method that is given no Iterations or Time.
const DefaultIterations = 1 << 24

const (
	// Milestones are the powers of two from firstMilestone on. Only there is a game's best
	// answer noted and a stall looked for, so the lengths of rounds cannot change a result.
	firstMilestone = 1 << 10
	// A game has stalled when patience milestones have not taken a tenth off its gap.
	patience = 4
	// longestRound bounds the memory of the steps, and the wait for news of progress.
	longestRound = 1 << 15
)

// A matcher is the stopping loop of the regret methods. It keeps its memory from one chunk
// to the next.
type matcher struct {
	round   kernels.Round
	answers kernels.Solutions // of the games still running, after the last round
	running []int32           // their places in the chunk
	watches []watch           // [game of the chunk]
	tracer  tracer
}

// A watch looks for a stall.
type watch struct {
	gap  float64 // when it last fell by a tenth
	idle int     // milestones since
}

func (m *matcher) solve(ctx context.Context, device kernels.Device, b *batch, c *chunk, games kernels.Games) error {
	if err := m.reset(ctx, device, b, c, games); err != nil {
		return err
	}
	limit := b.Iterations
	if limit == 0 {
		if limit = DefaultIterations; b.Time > 0 {
			limit = math.MaxInt
		}
	}
	var pace time.Duration // of one iteration
	for len(m.running) > 0 {
		m.schedule(b, min(limit-m.round.Done, m.roundLength(b, c, pace)))
		view := games
		if view.Count = len(m.running); view.Count < games.Count {
			view.Pick = m.running
		}
		began := time.Now()
		m.answers.Resize(view.Count, games.Rows, games.Cols)
		if err := device.Advance(ctx, view, m.round, b.tol, m.answers); err != nil {
			return err
		}
		pace = time.Since(began)/time.Duration(len(m.round.Steps)) + 1

		reached, late := m.round.Done+len(m.round.Steps), b.Time > 0 && time.Now().After(c.deadline)
		m.settle(b, c, reached == limit || late)
		m.round.Done, m.round.Fresh = reached, false

		share := max(1-float64(len(m.running))/float64(games.Count), float64(reached)/float64(limit))
		if b.Time > 0 {
			share = max(share, 1-time.Until(c.deadline).Seconds()/b.Time.Seconds()*float64(b.games)/float64(games.Count))
		}
		c.reach(min(share, 1))
	}
	return nil
}

func (m *matcher) reset(ctx context.Context, device kernels.Device, b *batch, c *chunk, games kernels.Games) error {
	count := games.Count
	m.round = kernels.Round{
		Steps: m.round.Steps, Fresh: b.start == nil, Precise: b.kind() == tensor.Precise,
		State: kernels.Resized(m.round.State, count*kernels.StateLen(games.Rows, games.Cols)),
		Ran:   kernels.Resized(m.round.Ran, count),
	}
	m.running, m.watches = kernels.Resized(m.running, count), kernels.Resized(m.watches, count)
	for k := range count {
		m.running[k], m.watches[k], c.out.Gap[k] = int32(k), watch{gap: math.Inf(1)}, math.NaN()
	}
	if b.Trace {
		if err := m.tracer.reset(games, b.result.Trace[c.first:][:count]); err != nil {
			return err
		}
	}
	if b.start != nil {
		return m.warm(ctx, device, b, c, games)
	}
	return nil
}

// roundLength runs to the next milestone, or point of the trace, if time allows.
func (m *matcher) roundLength(b *batch, c *chunk, pace time.Duration) int {
	next := 1 << bits.Len(uint(m.round.Done))
	if !b.Trace {
		next = max(next, firstMilestone)
	}
	length := min(next-m.round.Done, longestRound)
	switch {
	case b.Time == 0:
		return length
	case pace == 0:
		return 1
	default:
		return max(1, min(length, int(time.Until(c.deadline)/pace)))
	}
}

func (m *matcher) schedule(b *batch, length int) {
	rule := rules[b.Method]
	m.round.Steps = kernels.Resized(m.round.Steps, length)
	for k := range m.round.Steps {
		m.round.Steps[k] = rule(float64(m.round.Done + k + 1))
	}
	if b.Trace {
		m.tracer.count(m.round.Steps)
	}
}

// settle hands in the answers of the games that have finished, and closes up the rest.
func (m *matcher) settle(b *batch, c *chunk, last bool) {
	size, kept := kernels.StateLen(c.out.Rows, c.out.Cols), 0
	for k, game := range m.running {
		state, answer := m.round.State[k*size:][:size], m.answers.Slice(k, k+1)
		status, gap, iteration := answer.Status[0], answer.Gap[0], m.round.Done+int(m.round.Ran[k])
		power := iteration&(iteration-1) == 0
		milestone := power && iteration >= firstMilestone
		finished := last || status == Invalid || status == Solved && iteration%kernels.CheckEvery == 0
		if milestone && b.hasTol && m.watches[game].stalled(gap) {
			finished = true
		}
		if b.Trace && status != Invalid && (power || finished) {
			m.tracer.record(int(game), iteration, answer, state)
		}
		if finished && !b.hasTol && status == Missed {
			answer.Status[0] = Solved
		}
		worse := answer.Status[0] == Missed && gap >= c.out.Gap[game]
		if (finished || milestone) && !worse {
			c.out.Slice(int(game), int(game)+1).CopyFrom(answer)
		}
		b.result.Iterations[c.first+int(game)] = iteration
		if !finished {
			copy(m.round.State[kept*size:], state)
			m.running[kept] = game
			kept++
		}
	}
	m.running = m.running[:kept]
}

func (w *watch) stalled(gap float64) bool {
	if w.idle++; gap < 0.9*w.gap {
		w.gap, w.idle = gap, 0
	}
	return w.idle >= patience
}
