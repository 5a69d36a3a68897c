package simd

import (
	"math/bits"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/quad"
)

func move(first *byte, steps *[4]float64, length int, _ bool) {
	row := (*Mover[float64])(unsafe.Pointer(first))
	var terms [64]quad.Term[float64]
	for k := range length {
		step := (*kernels.Step)(unsafe.Pointer(quad.Element(steps, k)))
		combine(row.Panel, row.Other, &terms) // the only panel
		match(row, step)
		combine(row.Other.Panel, row, &terms)
		match(row.Other, step)
	}
}

// combine sums the rows that the other plays.
func combine(p *Panel[float64], other *Mover[float64], terms *[64]quad.Term[float64]) {
	sums, width := unsafe.Slice(p.Out, p.Width), p.Width
	clear(sums)
	for k, word := range unsafe.Slice(other.Live, (other.Count+63)>>6) {
		weights, count := quad.Element(other.Weights, 64*k), 0
		for ; word != 0; word, count = word&(word-1), count+1 {
			i := bits.TrailingZeros64(word)
			terms[count&63] = quad.Term[float64]{Factor: *quad.Element(weights, i), Row: int32(i * width)}
		}
		quad.AddRows(sums, quad.Element(p.Cells, 64*k*width), terms[:count])
	}
}

func match(m *Mover[float64], rule *kernels.Step) {
	scale, expected, due := m.Other.Tally[TallyScale], m.Other.Tally[TallyReply], m.Tally[TallyDue]
	step, live := *rule, unsafe.Slice(m.Live, (m.Count+63)>>6)
	var mass, won float64
	var word, some uint64
	for first := 0; first < m.Count; first += BlockSize {
		b := quad.Element(m.State, int(uint(first)/BlockSize))
		u, weights := (*[BlockSize]float64)(unsafe.Pointer(quad.Element(m.Payoffs, first))), quad.Element(m.Weights, first)
		for k := 0; k < BlockSize && b.Exists[k] != 0; k++ {
			b.Sum[k] += due * b.Weight[k]
			var weight float64
			if b.Regret[k], weight = step.Update(b.Regret[k], u[k]*scale-expected); weight > LeastDoubleWeight {
				word |= 1 << ((first + k) & 63)
			} else {
				weight = LeastDoubleWeight
			}
			b.Weight[k], *quad.Element(weights, k) = weight, weight
			mass, won = mass+weight, won+weight*u[k]
		}
		if live[first>>6], some = word, some|word; (first+BlockSize)&63 == 0 {
			word = 0
		}
	}
	if some == 0 {
		copy(live, unsafe.Slice(m.Every, len(live)))
	}
	inverse := 1 / mass
	m.Tally[TallyScale], m.Tally[TallyReply], m.Tally[TallyDue] = inverse, -won*scale*inverse, step.Weight*inverse
}
