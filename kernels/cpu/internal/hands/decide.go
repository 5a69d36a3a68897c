package hands

import (
	"unsafe"

	"github.com/matrixgame/matrixgame/game/poker/endgame"
	"github.com/matrixgame/matrixgame/kernels"
)

// LeastSum keeps a hand's plain sums from all being 0.
const LeastSum = 0x1p-100

type block = [endgame.Block]float32

// A form is how the portable routines read a node: packed or not, and with a lock or none.
type form struct {
	packed bool
	lock   []float32
}

// Locked returns the portable routines for a node with an endgame.Locked's Shares, or with nil.
// Locks are few, so every Set leaves them to these.
func Locked(packed bool, lock []float32) Deciders {
	f := form{packed, lock}
	return Deciders{func(n *Node) { f.split(n, true) }, func(n *Node) { f.split(n, false) }, f.update}
}

// Best returns the portable Set.Best for such a node: a locked hand keeps to its shares.
func Best(lock []float32) func(*Node) { return form{lock: lock}.best }

// cells is one action's block of an array, and row the same hands of that action's row.
func (n *Node) cells(array *float32, at, action int) *block {
	return (*block)(unsafe.Add(unsafe.Pointer(array), 4*(at*n.Actions+action*endgame.Block)))
}

func (n *Node) row(at, action int) *block {
	return (*block)(rowAt(n.Base, unsafe.Slice(n.Rows, n.Actions)[action], n.Width)[at:])
}

func (n *Node) own(at int) *block { return (*block)(unsafe.Slice(n.Row, n.Width)[at:]) }

// weights are in proportion to the current σ, or to the average.
func (f form) weights(w *block, n *Node, at, action int, current bool) {
	switch {
	case f.packed && current:
		for k, cell := range n.cells(n.Regrets, at, action) {
			w[k] = regretOf(cell)
		}
	case f.packed:
		for k, cell := range n.cells(n.Regrets, at, action) {
			w[k] = sumOf(cell)
		}
	case current:
		for k, x := range n.cells(n.Played, at, action) {
			w[k] = atLeast(x, kernels.LeastRegret)
		}
	default:
		for k, x := range n.cells(n.Sums, at, action) {
			w[k] = atLeast(x, LeastSum)
		}
	}
	if f.lock != nil {
		for k, share := range n.cells(&f.lock[0], at, action) {
			if share >= 0 {
				w[k] = share
			}
		}
	}
}

func (f form) split(n *Node, learn bool) {
	for at := 0; at < n.Width; at += endgame.Block {
		var total, scale, gain block
		for a := range n.Actions {
			w := n.row(at, a)
			f.weights(w, n, at, a, learn)
			for k := range w {
				total[k] += w[k]
			}
		}
		for k, reach := range n.own(at) {
			inverse := 1 / total[k]
			scale[k], gain[k] = reach*inverse, atLeast(reach, kernels.LeastReach)*inverse
		}
		for a := range n.Actions {
			w := n.row(at, a)
			if learn {
				f.average(n, at, a, w, &gain)
			}
			for k := range w {
				w[k] *= scale[k]
			}
		}
	}
}

func (f form) average(n *Node, at, action int, w, gain *block) {
	rates := *n.Rates
	if f.packed {
		cells := n.cells(n.Regrets, at, action)
		for k, cell := range cells {
			cells[k] = withSum(cell, rates.Keep*sumOf(cell)+rates.Gain*gain[k]*w[k], rates.Dither)
		}
		return
	}
	sums := n.cells(n.Sums, at, action)
	for k, sum := range sums {
		sums[k] = rates.Keep*sum + rates.Gain*gain[k]*w[k]
	}
}

func (f form) update(n *Node) {
	rates := *n.Rates
	for at := 0; at < n.Width; at += endgame.Block {
		var w, total, mean block
		for a := range n.Actions {
			f.weights(&w, n, at, a, true)
			for k, u := range n.row(at, a) {
				total[k] += w[k]
				mean[k] += w[k] * u
			}
		}
		own := n.own(at)
		for k := range own {
			mean[k] /= total[k]
			own[k] += mean[k]
		}
		for a := range n.Actions {
			u, regrets, pace := n.row(at, a), n.cells(n.Regrets, at, a), unsafe.Slice(n.Paces, n.Actions)[a]
			if f.packed {
				for k, cell := range regrets {
					regrets[k] = withRegret(cell, (regretOf(cell)+pace*(u[k]-mean[k]))*rates.Positive, rates.Dither)
				}
			} else {
				played := n.cells(n.Played, at, a)
				for k := range regrets {
					instant := pace * (u[k] - mean[k])
					r := regrets[k] + instant
					r = max(r*rates.Positive, r*rates.Negative)
					regrets[k] = r
					played[k] = r + rates.Predict*instant
				}
			}
			clear(u[:])
		}
	}
}

func (f form) best(n *Node) {
	for at := 0; at < n.Width; at += endgame.Block {
		most, mean := *n.row(at, 0), block{}
		for a := range n.Actions {
			u := n.row(at, a)
			for k := range u {
				most[k] = max(most[k], u[k])
			}
			if f.lock != nil {
				for k, share := range n.cells(&f.lock[0], at, a) {
					if mean[k] += share * u[k]; share >= 0 {
						most[k] = mean[k]
					}
				}
			}
			clear(u[:])
		}
		own := n.own(at)
		for k := range own {
			own[k] += most[k]
		}
	}
}
