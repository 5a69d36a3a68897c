package simd

import (
	"math"
	"math/bits"
	"unsafe"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/matrixgame/matrixgame/kernels"
)

// portable has no use for panels: its strips hold whole rows.
func portable() *Set {
	return &Set{
		Name: "portable", Highest: highest, Extent: extent, Widen: widen,
		Double:    Routines[float64]{1, math.MaxInt32, math.MaxInt32, fill, products, argmax, ratio, exchange, move, nil},
		TreeAlong: TreeRoutines[float64]{1, 1, rise, fall},
	}
}

func extent(a *float64, count int) (low, high float64) {
	low, high = *a, *a
	poison := 0.0
	for _, x := range unsafe.Slice(a, count) {
		poison += 0 * x
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
	}
	return low, high + poison
}

func widen(dst *float64, src *float32, count int) {
	to := unsafe.Slice(dst, count)
	for i, x := range unsafe.Slice(src, count) {
		to[i] = float64(x)
	}
}

func fill(dst *float64, width int, src *float64, stride, rows, cols int, offset, scale, shift float64) {
	panel, payoffs := unsafe.Slice(dst, rows*width), unsafe.Slice(src, (rows-1)*stride+cols)
	for i := range rows {
		row := panel[i*width:][:width]
		for j, x := range payoffs[i*stride:][:cols] {
			row[j] = (x-offset)*scale + shift
		}
		clear(row[cols:])
	}
}

// products cannot be two calls of BLAS: the offset must come off before rounding adds up.
func products(a *float64, stride, rows, cols int, offset float64, x, y, ay, xa *float64) {
	cells, weights, rowSums := unsafe.Slice(a, (rows-1)*stride+cols), unsafe.Slice(x, rows), unsafe.Slice(ay, rows)
	column, colSums := unsafe.Slice(y, cols), unsafe.Slice(xa, cols)
	for i, weight := range weights {
		sum := 0.0
		for j, payoff := range cells[i*stride:][:cols] {
			sum += (payoff - offset) * column[j]
			colSums[j] += (payoff - offset) * weight
		}
		rowSums[i] += sum
	}
}

func argmax(scores *float64, count int, _ uintptr) int {
	best, winner := 0.0, 0
	for j, score := range unsafe.Slice(scores, count) {
		if score > best {
			best, winner = score, j
		}
	}
	return winner
}

func ratio(cells *float64, width, rows int, rhs, column *float64, slack, least float64) (row int, pivot float64) {
	from, b, u := unsafe.Slice(cells, (rows-1)*width+1), unsafe.Slice(rhs, rows), unsafe.Slice(column, rows)
	best := 0.0
	for i := range u {
		u[i] = from[i*width]
		if score := u[i] / (b[i] + slack); u[i] > least && score > best {
			best, row = score, i
		}
	}
	pivot = u[row]
	step := b[row] / pivot
	u[row]--
	for i := range b {
		b[i] = max(b[i]-u[i]*step, 0)
	}
	return row, pivot
}

func exchange(cells *float64, width, rows int, column, costs, scores *float64, row, col int, inverse, cost, least float64) {
	panel, d := unsafe.Slice(cells, rows*width), unsafe.Slice(costs, width)
	v := unsafe.Slice(scores, width) // the scores' place holds v, then the norms, and then them
	for j, x := range panel[row*width:][:width] {
		v[j] = x * inverse
	}
	if 0 <= col && col < width {
		v[col] += inverse
	}
	var blas gonum.Implementation
	blas.Dger(rows, width, -1, unsafe.Slice(column, rows), 1, v, 1, panel, width)
	blas.Daxpy(width, -cost, v, 1, d, 1)
	for j := range v {
		v[j] = 0
		if d[j] > least {
			v[j] = d[j] * d[j] / (1 + blas.Ddot(rows, panel[j:], width, panel[j:], width))
		}
	}
}

func move(first *byte, steps *[4]float64, length int, _ bool) {
	row := (*Mover[float64])(unsafe.Pointer(first))
	for _, step := range unsafe.Slice((*kernels.Step)(unsafe.Pointer(steps)), length) {
		for _, m := range [...]*Mover[float64]{row, row.Other} {
			combine(m.Panel, m.Other) // the only panel
			match(m, &step)
		}
	}
}

func combine(p *Panel[float64], other *Mover[float64]) {
	sums, weights := unsafe.Slice(p.Out, p.Width), unsafe.Slice(other.Weights, other.Count)
	clear(sums)
	for k, word := range unsafe.Slice(other.Live, (other.Count+63)/64) {
		for ; word != 0; word &= word - 1 {
			i := 64*k + bits.TrailingZeros64(word)
			gonum.Implementation{}.Daxpy(p.Width, weights[i], unsafe.Slice(p.Cells, (i+1)*p.Width)[i*p.Width:], 1, sums, 1)
		}
	}
}

// regretStep updates a regret, and returns its action's new weight.
func regretStep(regret *float64, instant, least float64, step *kernels.Step) float64 {
	var weight float64
	if *regret, weight = step.Update(*regret, instant); weight > least {
		return weight
	}
	return least
}

func match(m *Mover[float64], step *kernels.Step) {
	u, weights, live := unsafe.Slice(m.Payoffs, m.Count), unsafe.Slice(m.Weights, m.Count), unsafe.Slice(m.Live, (m.Count+63)/64)
	scale, expected, due := m.Other.Tally[TallyScale], m.Other.Tally[TallyReply], m.Tally[TallyDue]
	blocks, least := unsafe.Slice(m.State, m.Count/BlockSize), LeastDoubleWeight
	clear(live)

	mass, won, some := 0.0, 0.0, false
	for i, payoff := range u {
		b, k := &blocks[i/BlockSize], i%BlockSize
		if b.Exists[k] == 0 {
			break
		}
		b.Sum[k] += due * b.Weight[k]
		weight := regretStep(&b.Regret[k], payoff*scale-expected, least, step)
		if weight > least {
			live[i/64] |= 1 << (i % 64)
			some = true
		}
		b.Weight[k], weights[i] = weight, weight
		mass, won = mass+weight, won+weight*payoff
	}
	if !some {
		copy(live, unsafe.Slice(m.Every, len(live)))
	}
	m.Tally = Tally{1 / mass, -won * scale / mass, step.Weight / mass}
}
