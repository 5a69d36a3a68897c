package cpu

import (
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/simd"
)

// A matcher runs regret matching on one game, with payoffs of type T.
type matcher[T kernels.Float] struct {
	routines *simd.Routines[T]
	row, col player[T]
	lanes    laneMatcher[T]
}

// A queue hands out the games of a round.
type queue struct {
	games kernels.Games
	round kernels.Round
	tol   kernels.Tolerance
	out   kernels.Solutions
	plain bool // as simd's LaneMatch has it
	next  atomic.Int64
}

// draw loads the next valid game into g, and returns its number, or -1 if there is none.
func (q *queue) draw(g *game) int {
	for {
		k := int(q.next.Add(1)) - 1
		if k >= q.games.Count {
			return -1
		}
		if g.load(&q.games, k, q.tol, &q.out) {
			return k
		}
		q.round.Ran[k] = 0
	}
}

func (m *matcher[T]) drain(ctx context.Context, g *game, q *queue) (err error) {
	if fitsLaneMatch(m.routines, q.games.Rows, q.games.Cols) {
		return m.lanes.drain(ctx, m.routines, g, q)
	}
	for k := q.draw(g); k >= 0; k = q.draw(g) {
		if q.round.Ran[k], err = m.advance(ctx, g, &q.round, k); err != nil {
			return err
		}
	}
	return nil
}

// advance runs game k's round, records the answer, and returns the number of steps that it took.
func (m *matcher[T]) advance(ctx context.Context, g *game, round *kernels.Round, k int) (int32, error) {
	r := m.routines
	m.row.reset(r, g.rows, g.cols)
	m.col.reset(r, g.cols, g.rows)
	// Centred payoffs lose the fewest bits.
	m.row.table.fill(r, g.transposed(), g.low, g.scale(), -0.5)
	m.col.table.fill(r, g.a, g.low, -g.scale(), 0.5)
	if !round.Fresh {
		m.eachPart(round, k, func(own, stored []float64) { copy(own, stored) })
	}
	m.row.show()
	m.col.show()
	m.row.face(r, &m.col, false)
	m.col.tally[simd.TallyReply] = m.row.expected(&m.col)

	ran, large := 0, len(g.a) > 1<<15
	for {
		for end := ran + untilCheck(round, ran); ran < end; ran++ {
			step := stepOf(round, ran)
			m.row.answer(r, &m.col, step, ran%2 == 0)
			m.col.answer(r, &m.row, step, ran%2 == 0)
			if large && ctx.Err() != nil {
				return 0, ctx.Err()
			}
		}
		m.row.average(g.x)
		m.col.average(g.y)
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if g.certify(); g.gap <= g.limit || ran == len(round.Steps) {
			break
		}
	}
	g.record()
	if round.State != nil {
		normalise(m.row.part(weights), m.row.part(weights))
		normalise(m.col.part(weights), m.col.part(weights))
		m.eachPart(round, k, func(own, stored []float64) { copy(stored, own) })
	}
	return int32(ran), nil
}

// untilCheck is the number of steps to the next check, or to the end of the round.
func untilCheck(round *kernels.Round, ran int) int {
	return min(kernels.CheckEvery-(round.Done+ran)%kernels.CheckEvery, len(round.Steps)-ran)
}

func stepOf(round *kernels.Round, t int) *[4]float64 {
	return (*[4]float64)(unsafe.Pointer(&round.Steps[t]))
}

// eachPart pairs the players' R, σ and S with their places in game k's state.
func (m *matcher[T]) eachPart(round *kernels.Round, k int, visit func(own, stored []float64)) {
	for part := range 3 {
		stored := round.State[(3*k+part)*(m.row.actions+m.col.actions):]
		visit(m.row.part(part), stored)
		visit(m.col.part(part), stored[m.row.actions:])
	}
}
