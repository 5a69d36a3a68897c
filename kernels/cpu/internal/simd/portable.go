package simd

import (
	"math"
	"math/bits"
	"unsafe"

	"gonum.org/v1/gonum/blas/gonum"
)

// portable has no use for panels: its strips hold whole rows.
func portable() *Set {
	return &Set{
		Name: "portable", Extent: extent, Widen: widen,
		Double: Routines[float64]{1, math.MaxInt32, math.MaxInt32, fill, products, argmax, ratio, exchange, combine, match, nil},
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
func products(a *float64, rows, cols int, offset float64, x, y, ay, xa *float64) {
	cells, weights, rowSums := unsafe.Slice(a, rows*cols), unsafe.Slice(x, rows), unsafe.Slice(ay, rows)
	column, colSums := unsafe.Slice(y, cols), unsafe.Slice(xa, cols)
	for i, weight := range weights {
		sum := 0.0
		for j, payoff := range cells[i*cols:][:cols] {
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

func combine(out, cells *float64, width, rows int, weights *float64, live *uint64) {
	sums, panel, w := unsafe.Slice(out, width), unsafe.Slice(cells, rows*width), unsafe.Slice(weights, rows)
	clear(sums)
	for k, word := range unsafe.Slice(live, (rows+63)/64) {
		for ; word != 0; word &= word - 1 {
			i := 64*k + bits.TrailingZeros64(word)
			gonum.Implementation{}.Daxpy(width, w[i], panel[i*width:], 1, sums, 1)
		}
	}
}

func match(state *float64, count int, payoffs *float64, step *[4]float64, own, other *Tally, weights *float64, live *uint64) {
	all, u := unsafe.Slice(state, 4*count), unsafe.Slice(payoffs, count)
	regret, weight, sum, exists := all[:count], all[count:][:count], all[2*count:][:count], all[3*count:][:count]
	positive, negative, predict := step[0], step[1], step[2]
	scale, expected, due := other[TallyScale], other[TallyReply], own[TallyDue]
	played := unsafe.Slice(live, (count+63)/64)
	clear(played)

	var mass, won float64
	for i := range regret {
		sum[i] += due * weight[i]
		instant := (u[i]*scale - expected) * exists[i]
		r := regret[i] + instant
		if r > 0 {
			r *= positive
		} else {
			r *= negative
		}
		regret[i], weight[i] = r, 0
		if share := r + predict*instant; share > 0 {
			weight[i], mass, won = share, mass+share, won+share*u[i]
			played[i/64] |= 1 << (i % 64)
		}
	}
	copy(unsafe.Slice(weights, count), weight)
	*own = Tally{1 / mass, -won * scale / mass, step[3] / mass}
}
