package large

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A pdhg is the primal-dual hybrid gradient method, reflected, with Halpern's anchoring and with
// restarts. Unlike regret matching it converges linearly on every game. With T its step,
//
//	x' = project(x + τ·Ay)    y' = project(y − σ·Aᵀ(2x' − x))
//
// iteration k after a restart at z₀ is z ← (k·(2T(z) − z) + z₀)/(k + 1).
type pdhg struct {
	*view
	length, balance float64 // τ is their product, and σ their ratio

	paces, lags            [2][]float64 // of each action, as a multiple of τ or σ, and their reciprocals
	origin, point, stepped [2][]float64 // z₀, z and T(z)
	thresholds             [2]float64   // of the last projections

	leader             int // the player whose paces are gauged first
	done, sinceRestart int
	first, last        float64 // lengths of a step: after the restart, and at the last look
}

func newPDHG(v *view) *pdhg { return &pdhg{view: v, balance: 1} }

func (p *pdhg) strategies() [2][]float64 { return p.stepped }

func (p *pdhg) resume(_ [2][]int32, moved bool) error {
	if !moved {
		p.play(1, p.point[1])
		return nil
	}
	paces, norm, err := p.gauge(p.leader)
	if err != nil {
		return err
	}
	p.paces, p.length = paces, 0.96/norm
	for player, paces := range p.paces {
		p.stepped[player], p.lags[player] = slices.Clone(p.sides[player].anchor), make([]float64, len(paces))
		for k, pace := range paces {
			p.lags[player][k] = 1 / pace
		}
	}
	p.restart()
	return nil
}

// thaw says whether some action is so slow that it may be what holds the solve up. The next gauge
// then begins with the other player.
func (p *pdhg) thaw() bool {
	p.leader = 1 - p.leader
	return min(floats.Min(p.paces[0]), floats.Min(p.paces[1])) < frozen
}

func (p *pdhg) restart() {
	for player, strategy := range p.stepped {
		p.origin[player], p.point[player] = append(p.origin[player][:0], strategy...), append(p.point[player][:0], strategy...)
	}
	p.sinceRestart = 0
	p.play(1, p.point[1])
}

func (p *pdhg) iterate() error {
	p.done++
	p.sinceRestart++
	squares := 0.0
	for player, rate := range [2]float64{p.length * p.balance, p.length / p.balance} {
		if err := p.multiply(player); err != nil {
			return err
		}
		squares += p.move(player, rate) / rate
	}
	const lookEvery = 32
	switch step := math.Sqrt(squares); {
	case p.sinceRestart == 1:
		p.first, p.last = step, step
	case step > 8*p.first: // the norm was too low
		p.length *= 0.8
		copy(p.stepped[0], p.origin[0])
		copy(p.stepped[1], p.origin[1])
		p.restart()
	case p.sinceRestart%lookEvery != 0:
	case step < 0.2*p.first || step < 0.8*p.first && step > p.last || 3*p.sinceRestart > p.done+warmUp:
		// The player who has had further to go gets the longer steps.
		if ratio := p.distance(0) / p.distance(1); ratio > 1e-6 && ratio < 1e6 {
			p.balance = math.Sqrt(p.balance * ratio)
		}
		p.restart()
	default:
		p.last = step
	}
	return nil
}

// distance is how far a player has come since the restart.
func (p *pdhg) distance(player int) float64 {
	squares := 0.0
	for k, pace := range p.paces[player] {
		way := p.stepped[player][k] - p.origin[player][k]
		squares += way * way / pace
	}
	return math.Sqrt(squares)
}

// move returns the squared length of a player's step.
func (p *pdhg) move(player int, rate float64) float64 {
	s, signed := &p.sides[player], rate*signs[player]
	point, stepped, paces, threshold := p.point[player], p.stepped[player], p.paces[player], p.thresholds[player]
	// Until the second sweep, an action's probability is its pace times what stepped has above the threshold.
	mass, slope := p.sweep(player, func(from, to int) (mass, slope float64) {
		base, change, point, paces, stepped := s.base[from:to], s.change[from:to], point[from:to], paces[from:to], stepped[from:to]
		lags := p.lags[player][from:to]
		for k, pace := range paces {
			stepped[k] = point[k]*lags[k] + rate*base[k] + signed*float64(change[k])
			excess := stepped[k] - threshold
			counted := math.Float64frombits(math.Float64bits(pace) &^ uint64(int64(math.Float64bits(excess))>>63))
			mass, slope = mass+counted*excess, slope+counted
		}
		return mass, slope
	})
	threshold = p.settle(player, threshold, mass, slope)
	p.thresholds[player] = threshold

	// The column player answers the reflected point, and the row player the new one.
	pull := 1 / float64(p.sinceRestart+1)
	shown := pull * float64(player)
	squares, _ := p.sweep(player, func(from, to int) (squares, _ float64) {
		origin, anchor, shift := p.origin[player][from:to], s.anchor[from:to], s.shift[from:to]
		point, paces, lags, stepped := point[from:to], paces[from:to], p.lags[player][from:to], stepped[from:to]
		for k, pace := range paces {
			next := pace * positive(stepped[k]-threshold)
			step := next - point[k]
			reflected := next + step
			back := origin[k] - reflected
			stepped[k], point[k], shift[k] = next, reflected+pull*back, float32(reflected+shown*back-anchor[k])
			squares += step * step * lags[k]
		}
		return squares, 0
	})
	return squares
}

// settle finds the threshold at which the probabilities sum to 1, by Newton's method from one at
// which they have the given mass and slope. The error after a small step is far smaller.
func (p *pdhg) settle(player int, threshold, mass, slope float64) float64 {
	stepped, paces := p.stepped[player], p.paces[player]
	for range 100 {
		if slope == 0 {
			best := floats.MaxIdx(stepped)
			threshold = stepped[best] - 1/paces[best]
		} else if threshold += (mass - 1) / slope; math.Abs(mass-1) < 1e-5 {
			break
		}
		mass, slope = p.sweep(player, func(from, to int) (mass, slope float64) {
			for k := from; k < to; k++ {
				if excess := stepped[k] - threshold; excess > 0 {
					mass, slope = mass+paces[k]*excess, slope+paces[k]
				}
			}
			return mass, slope
		})
	}
	return threshold
}
