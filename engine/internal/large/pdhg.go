package large

import (
	"math"
	"slices"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu"
)

// A pdhg is the primal-dual hybrid gradient method, reflected, with Halpern's anchoring and with
// restarts. Unlike regret matching it converges linearly on every game. With T its step,
//
//	x' = project(x + τ·Ay)    y' = project(y − σ·Aᵀ(2x' − x))
//
// iteration k after a restart at z₀ is z ← (k·(2T(z) − z) + z₀)/(k + 1).
//
// Every point is kept as its difference from the anchor, for which float32 is enough. After a move,
// Change holds T(z).
type pdhg struct {
	*view
	length, balance float64 // τ is their product, and σ their ratio

	players    [2]cpu.Halpern // Origin is z₀, Point is z, and the paces are multiples of τ or σ
	thresholds [2]float64     // of the last projections

	slowest            float32 // of the paces
	leader             int     // the player whose paces are gauged first
	done, sinceRestart int
	first, last        float64 // lengths of a step: after the restart, and at the last look
}

func newPDHG(v *view) *pdhg {
	p := &pdhg{view: v, balance: 1}
	p.rest()
	return p
}

func (p *pdhg) rest() { p.players = [2]cpu.Halpern{p.host.NewHalpern(), p.host.NewHalpern()} }

// answer moves the anchor to T(z).
func (p *pdhg) answer(player int) {
	play, v := p.at.Play[player], &p.players[player]
	for k, action := range p.lists[player] {
		if play[action] += float64(v.Change[k]); v.Change[k] <= v.Floors[k] {
			play[action] = 0
		}
		v.Origin[k] -= v.Change[k]
		v.Point[k] -= v.Change[k]
	}
	p.at.normalise(player, p.lists[player][0])
}

func (p *pdhg) resume(_ [2][]int32, moved bool) (err error) {
	for player, list := range p.lists {
		s, v := &p.sides[player], &p.players[player]
		v.Base, v.Change, v.Shift = s.base, s.change, s.shift
		for _, vector := range []*[]float32{&v.Paces, &v.Floors, &v.Origin, &v.Point} {
			*vector = kernels.Resized(*vector, len(list))
		}
		for k, action := range list {
			v.Floors[k] = -float32(p.at.Play[player][action])
		}
	}
	if moved {
		var norm float64
		norm, err = p.gauge()
		p.length, p.slowest = 0.96/norm, min(slices.Min(p.players[0].Paces), slices.Min(p.players[1].Paces))
	}
	clear(p.players[0].Change)
	if clear(p.players[1].Change); moved {
		p.restart()
	}
	copy(p.players[1].Shift, p.players[1].Point)
	return err
}

// thaw says whether some action is so slow that it may be what holds the solve up. The next gauge
// then begins with the other player.
func (p *pdhg) thaw() bool {
	p.leader = 1 - p.leader
	return p.slowest < frozen
}

func (p *pdhg) restart() {
	for _, v := range p.players {
		copy(v.Origin, v.Change)
		copy(v.Point, v.Change)
		copy(v.Shift, v.Change)
	}
	p.sinceRestart = 0
}

func (p *pdhg) iterate() error {
	const lookEvery = 32
	p.done++
	p.sinceRestart++
	looks := p.sinceRestart == 1 || p.sinceRestart%lookEvery == 0
	squares := 0.0
	for player, rate := range [2]float64{p.length * p.balance, p.length / p.balance} {
		if err := p.multiply(player); err != nil {
			return err
		}
		v, rise := &p.players[player], p.project(player, rate)
		if looks {
			squares += squaredWay(v, v.Point, rise) / rate
		}
		// The column player answers the reflected point, and the row player the new one.
		pull := 1 / float32(p.sinceRestart+1)
		p.sweep(player, func(from, to int) (_, _ float64) {
			v.Reflect(from, to, rise, pull, pull*float32(player))
			return 0, 0
		})
	}
	rows, cols := &p.players[0], &p.players[1]
	switch step := math.Sqrt(squares); {
	case !looks:
	case p.sinceRestart == 1:
		p.first, p.last = step, step
	case step > 8*p.first: // the norm was too low
		p.length *= 0.8
		copy(rows.Change, rows.Origin)
		copy(cols.Change, cols.Origin)
		p.restart()
	case step < 0.2*p.first || step < 0.8*p.first && step > p.last || 3*p.sinceRestart > p.done+warmUp:
		// The player who has had further to go gets the longer steps.
		if ratio := math.Sqrt(squaredWay(rows, rows.Origin, 0) / squaredWay(cols, cols.Origin, 0)); ratio > 1e-6 && ratio < 1e6 {
			p.balance = math.Sqrt(p.balance * ratio)
		}
		p.restart()
	default:
		p.last = step
	}
	return nil
}

// squaredWay is the squared distance from a point to T(z).
func squaredWay(v *cpu.Halpern, from []float32, rise float32) (squares float64) {
	for k, pace := range v.Paces {
		way := float64(v.Next(k, rise) - from[k])
		squares += way * way / float64(pace)
	}
	return squares
}

// project moves each probability by its pace times what its gain has above the last threshold, into Change.
// It returns how far the threshold must rise for them to sum to 1, which it finds by Newton's method. The
// error after a small step is far smaller.
func (p *pdhg) project(player int, rate float64) float32 {
	v, last, rise := &p.players[player], float32(p.thresholds[player]), 0.0
	mass, slope := p.sweep(player, func(from, to int) (_, _ float64) {
		return widen(v.Climb(from, to, float32(rate*signs[player]), float32(rate), last))
	})
	for range 100 {
		if slope == 0 { // nothing is played, so the best action is given all
			rise = math.Inf(-1)
			for k, pace := range v.Paces {
				rise = max(rise, float64(v.Change[k]-v.Floors[k]-1)/float64(pace))
			}
		} else if rise += mass / slope; math.Abs(mass) < 1e-5 {
			break
		}
		mass, slope = p.sweep(player, func(from, to int) (_, _ float64) { return widen(v.Weigh(from, to, float32(rise))) })
	}
	p.thresholds[player] = float64(last) + rise
	return float32(rise)
}

func widen(a, b float32) (_, _ float64) { return float64(a), float64(b) }
