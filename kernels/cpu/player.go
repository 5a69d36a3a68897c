package cpu

import (
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/simd"
)

// A player is one side of a matcher.
type player[T kernels.Float] struct {
	actions, padded int
	// table has a row for each of the opponent's actions, so that the actions that the
	// opponent never plays, about half of them, cost nothing.
	table   panels[T]
	payoffs []T       // [padded]
	state   []float64 // [4, padded], as simd's Match has it
	tally   simd.Tally
	weights []T      // [padded]
	live    []uint64 // a bit for each positive weight
}

// The rows of a player's state, after the regrets.
const (
	weights = iota + 1
	sums
	exists
)

// part is a row of the state, without padding.
func (p *player[T]) part(k int) []float64 { return p.state[k*p.padded:][:p.actions] }

func (p *player[T]) reset(r *simd.Routines[T], actions, opposing int) {
	p.table.reshape(opposing, actions, r.Lanes, r.CombineStrip)
	p.actions, p.padded, p.tally = actions, roundUp(actions, simd.MatchBlock), simd.Tally{}
	p.payoffs, p.weights = zeros(p.payoffs, max(p.padded, p.table.width)), aligned(p.weights, p.padded)
	p.state, p.live = zeros(p.state, 4*p.padded), zeros(p.live, (p.padded+63)/64)
	for i := range actions {
		p.part(weights)[i], p.part(exists)[i] = 1, 1
	}
}

// show puts the weights where the opponent reads them.
func (p *player[T]) show() {
	mass := 0.0
	for i, weight := range p.part(weights) {
		if p.weights[i], mass = T(weight), mass+weight; weight > 0 {
			p.live[i/64] |= 1 << (i % 64)
		}
	}
	p.tally[simd.TallyScale] = 1 / mass
}

func (p *player[T]) expected(opponent *player[T]) float64 {
	won := 0.0
	for i, weight := range p.part(weights) {
		won += weight * float64(p.payoffs[i])
	}
	return won * p.tally[simd.TallyScale] * opponent.tally[simd.TallyScale]
}

// face finds the payoffs against the opponent's weights. Going backwards every other time
// starts on the panels that are still in the cache.
func (p *player[T]) face(r *simd.Routines[T], opponent *player[T], backwards bool) {
	for k := range p.table.parts {
		if backwards {
			k = len(p.table.parts) - 1 - k
		}
		part := &p.table.parts[k]
		r.Combine(&p.payoffs[part.first], &part.cells[0], part.width, opponent.actions, &opponent.weights[0], &opponent.live[0])
	}
}

// leastMass is the sum of weights below which they would vanish in T.
func leastMass[T kernels.Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return 1e-25
	}
	return 1e-250
}

func (p *player[T]) answer(r *simd.Routines[T], opponent *player[T], step *[4]float64, backwards bool) {
	p.face(r, opponent, backwards)
	r.Match(&p.state[0], p.padded, &p.payoffs[0], step, &p.tally, &opponent.tally, &p.weights[0], &p.live[0])
	if p.tally[simd.TallyScale] > 1/leastMass[T]() {
		copy(p.part(weights), p.part(exists))
		p.show()
		p.tally[simd.TallyReply], p.tally[simd.TallyDue] = -p.expected(opponent), step[3]*p.tally[simd.TallyScale]
	}
}

// average brings S up to date, and normalises it into dst.
func (p *player[T]) average(dst []float64) {
	floats.AddScaled(p.part(sums), p.tally[simd.TallyDue], p.part(weights))
	p.tally[simd.TallyDue] = 0
	normalise(dst, p.part(sums))
}
