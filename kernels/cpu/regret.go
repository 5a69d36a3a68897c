package cpu

import (
	"context"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/simd"
)

// A matcher runs regret matching on one game, with payoffs of type T.
type matcher[T kernels.Float] struct {
	routines *simd.Routines[T]
	row, col player[T]
}

// A player is one side of a matcher.
type player[T kernels.Float] struct {
	actions, padded int
	// table has a row for each of the opponent's actions, so that the actions that the
	// opponent never plays, about half of them, cost nothing.
	table   panels[T]
	payoffs []T       // [padded]
	state   []float64 // [4, padded], as simd's Match has it
	weights []T       // [padded]: the strategy
	live    []uint64  // a bit for each action that the strategy plays
}

// advance runs a round from the given part of its state, records the answer, and returns the
// number of steps that it took.
func (m *matcher[T]) advance(ctx context.Context, g *game, round *kernels.Round, state []float64) (int32, error) {
	r := m.routines
	m.row.reset(r, g.rows, g.cols)
	m.col.reset(r, g.cols, g.rows)
	if !round.Fresh {
		m.eachPart(state, func(own, stored []float64) { copy(own, stored) })
	}
	m.row.show()
	m.col.show()
	// Centred payoffs lose the fewest bits.
	m.row.table.fill(r, g.transposed(), g.low, g.scale(), -0.5)
	m.col.table.fill(r, g.a, g.low, -g.scale(), 0.5)

	ran, large := 0, len(g.a) > 1<<15
	for {
		untilCheck := kernels.CheckEvery - (round.Done+ran)%kernels.CheckEvery
		for end := min(ran+untilCheck, len(round.Steps)); ran < end; ran++ {
			step := (*[4]float64)(unsafe.Pointer(&round.Steps[ran]))
			m.row.answer(r, &m.col, step)
			m.col.answer(r, &m.row, step)
			if large && ctx.Err() != nil {
				return 0, ctx.Err()
			}
		}
		normalise(g.x, m.row.part(2))
		normalise(g.y, m.col.part(2))
		if g.certify(); g.gap <= g.limit || ran == len(round.Steps) {
			break
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	g.record()
	if state != nil {
		m.eachPart(state, func(own, stored []float64) { copy(stored, own) })
	}
	return int32(ran), nil
}

// eachPart pairs the players' R, σ and S with their places in a round's state.
func (m *matcher[T]) eachPart(state []float64, visit func(own, stored []float64)) {
	for k := range 3 {
		stored := state[k*(m.row.actions+m.col.actions):]
		visit(m.row.part(k), stored)
		visit(m.col.part(k), stored[m.row.actions:])
	}
}

// part is row k of the state, without padding.
func (p *player[T]) part(k int) []float64 { return p.state[k*p.padded:][:p.actions] }

func (p *player[T]) reset(r *simd.Routines[T], actions, opposing int) {
	p.table.reshape(opposing, actions, r.Lanes, r.CombineStrip)
	p.actions, p.padded = actions, roundUp(actions, simd.MatchBlock)
	p.payoffs, p.weights = zeros(p.payoffs, max(p.padded, p.table.width)), aligned(p.weights, p.padded)
	p.state, p.live = zeros(p.state, 4*p.padded), zeros(p.live, (p.padded+63)/64)
	strategy, exists := p.part(1), p.part(3)
	for i := range strategy {
		strategy[i], exists[i] = 1/float64(actions), 1
	}
}

// show puts the strategy where the opponent reads it.
func (p *player[T]) show() {
	for i, share := range p.part(1) {
		if p.weights[i] = T(share); share > 0 {
			p.live[i/64] |= 1 << (i % 64)
		}
	}
}

func (p *player[T]) answer(r *simd.Routines[T], opponent *player[T], step *[4]float64) {
	for k := range p.table.parts {
		part := &p.table.parts[k]
		r.Combine(&p.payoffs[part.first], &part.cells[0], part.width, opponent.actions, &opponent.weights[0], &opponent.live[0])
	}
	r.Match(&p.state[0], p.padded, &p.payoffs[0], step, &p.weights[0], &p.live[0])
}
