package cpu

import (
	"context"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/simd"
)

var LaneBytes = 40 << 10

// fitsLaneMatch says whether regret matching is fastest with a game in each lane.
func fitsLaneMatch[T kernels.Float](r *simd.Routines[T], rows, cols int) bool {
	return r.LaneMatch != nil && rows*cols*r.Lanes*int(unsafe.Sizeof(T(0))) <= LaneBytes
}

// A laneMatcher runs regret matching on small games, one in each lane. A lane whose game has
// finished takes the next, so every lane is at an iteration of its own.
type laneMatcher[T kernels.Float] struct {
	lanes      int
	a          []T // [rows, cols, lane]
	players    []T // [rows+cols, simd.RecordSize, lane]
	tallies    []T // [player, field, lane]
	slots      []slot
	offsets    []int64 // [lane]: of its next step, in bytes
	flush, gap []T     // [lane]
}

// A slot is the game in a lane.
type slot struct {
	game, ran int     // game is -1 in an idle lane
	limit     float64 // as a share of the range
}

func (m *laneMatcher[T]) drain(ctx context.Context, r *simd.Routines[T], g *game, q *queue) error {
	rows, cols, round := q.games.Rows, q.games.Cols, &q.round
	m.lanes, m.slots = r.Lanes, kernels.Resized(m.slots, r.Lanes)
	m.a, m.players = zeros(m.a, rows*cols*m.lanes), zeros(m.players, (rows+cols)*simd.RecordSize*m.lanes)
	m.offsets, m.flush, m.gap = zeros(m.offsets, m.lanes), zeros(m.flush, m.lanes), zeros(m.gap, m.lanes)
	m.tallies = zeros(m.tallies, 2*len(simd.Tally{})*m.lanes)
	for lane := range m.slots {
		m.refill(lane, g, q)
	}
	// The lanes' own gaps are rough, and only say when a certificate is worth its cost.
	rounding := 1e-14
	if unsafe.Sizeof(T(0)) == 4 {
		rounding = 1e-6
	}
	for ctx.Err() == nil {
		length := kernels.CheckEvery + 1
		for _, s := range m.slots {
			if s.game >= 0 {
				length = min(length, untilCheck(round, s.ran))
			}
		}
		if length > kernels.CheckEvery {
			return nil
		}
		for lane, s := range m.slots {
			m.offsets[lane], m.flush[lane] = int64(s.ran)*int64(unsafe.Sizeof(kernels.Step{})), 0
			if s.game >= 0 && untilCheck(round, s.ran) == length {
				m.flush[lane] = 1
			}
		}
		r.LaneMatch(&m.a[0], rows, cols, &m.players[0], &m.tallies[0], stepOf(round, 0), &m.offsets[0], length, q.plain, &m.flush[0], &m.gap[0])
		for lane := range m.slots {
			s := &m.slots[lane]
			if s.game < 0 {
				continue
			}
			s.ran += length
			if m.flush[lane] == 1 && (s.ran == len(round.Steps) || float64(m.gap[lane]) <= s.limit+rounding) && m.finish(lane, g, q) {
				m.refill(lane, g, q)
			}
		}
	}
	return ctx.Err()
}

// field is an element of an action's record, and wide is one of its float64 elements.
func (m *laneMatcher[T]) field(action, position, lane int) *T {
	return &m.players[(action*simd.RecordSize+position)*m.lanes+lane]
}

func (m *laneMatcher[T]) wide(action, position, lane int) *float64 {
	return (*float64)(unsafe.Add(unsafe.Pointer(m.field(action, position, 0)), 8*lane))
}

// refill starts the next game in a lane. If there is none, the lane plays on for nothing.
func (m *laneMatcher[T]) refill(lane int, g *game, q *queue) {
	k := q.draw(g)
	m.slots[lane] = slot{game: k}
	actions := q.games.Rows + q.games.Cols
	for i := range actions {
		regret, weight, sum := 0.0, 1.0, 0.0
		if k >= 0 && !q.round.Fresh {
			state := q.round.State[3*k*actions+i:]
			regret, weight, sum = state[0], state[actions], state[2*actions]
		}
		*m.wide(i, simd.RecordRegret, lane), *m.wide(i, simd.RecordSum, lane) = regret, sum
		*m.field(i, simd.RecordWeight, lane), *m.field(i, simd.RecordRecent, lane) = T(weight), 0
	}
	if k >= 0 {
		scale := g.scale()
		m.slots[lane].limit = g.limit * scale
		for cell, payoff := range g.a {
			m.a[cell*m.lanes+lane] = T((payoff-g.low)*scale - 0.5)
		}
	}
	m.tally(lane, q.games.Rows, q.games.Cols)
}

// tally makes what the first iteration needs: the column player's Tally.
func (m *laneMatcher[T]) tally(lane, rows, cols int) {
	var rowMass, colMass, won float64
	for i := range rows {
		rowMass += float64(*m.field(i, simd.RecordWeight, lane))
	}
	for j := range cols {
		paid, weight := 0.0, float64(*m.field(rows+j, simd.RecordWeight, lane))
		for i := range rows {
			paid += float64(*m.field(i, simd.RecordWeight, lane) * m.a[(i*cols+j)*m.lanes+lane])
		}
		colMass, won = colMass+weight, won+weight*paid
	}
	col := m.tallies[len(simd.Tally{})*m.lanes+lane:]
	col[simd.TallyScale*m.lanes], col[simd.TallyReply*m.lanes] = T(1/colMass), T(won/rowMass/colMass)
}

// finish certifies a lane's game, and hands it in if it is done.
func (m *laneMatcher[T]) finish(lane int, g *game, q *queue) bool {
	s := m.slots[lane]
	g.load(&q.games, s.game, q.tol, &q.out)
	for player, strategy := range [][]float64{g.x, g.y} {
		for i := range strategy {
			strategy[i] = *m.wide(player*g.rows+i, simd.RecordSum, lane)
		}
		normalise(strategy, strategy)
	}
	if g.certify(); !(g.gap <= g.limit) && s.ran < len(q.round.Steps) {
		return false
	}
	g.record()
	q.round.Ran[s.game] = int32(s.ran)
	if q.round.State != nil {
		actions := g.rows + g.cols
		state := q.round.State[3*s.game*actions:]
		for i := range actions {
			state[i], state[2*actions+i] = *m.wide(i, simd.RecordRegret, lane), *m.wide(i, simd.RecordSum, lane)
			state[actions+i] = float64(*m.field(i, simd.RecordWeight, lane))
		}
		for _, strategy := range [][]float64{state[actions:][:g.rows], state[actions+g.rows:][:g.cols]} {
			normalise(strategy, strategy)
		}
	}
	return true
}
