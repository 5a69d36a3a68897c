package main

// The routines here and in lanepivot.go hold one game in each lane, so that a vector is
// the same cell of several games.

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// slot is the k-th vector from base.
func (v vectors) slot(base reg.Register, k int) Mem { return at(base, k*v.bytes()) }

func laneLoad(v vectors) {
	v.function("laneLoad", "func(dst, src *T, cells int, low, high *T)")
	dst, src, stride := word("dst"), word("src"), times("cells", 8)
	triple, gather := tripled(stride), v.gatherer()
	following := times("cells", 2*v.bytes())
	ADDQ(src, following)
	cell := func() vector { return gather(strided(copyOf(src), stride, triple)) }
	all := newSpan(v, cell())
	v.repeat(argument("cells"), 1, func() {
		x := cell()
		v.store(at(dst, 0), x)
		all.see(x)
		// The hardware does not foresee reads that interleave so many short runs.
		PREFETCHT1(at(following, 0))
		advance(8, src)
		advance(v.bytes(), dst, following)
	})
	v.store(at(word("low"), 0), all.low)
	v.store(at(word("high"), 0), v.add(all.high, all.poison))
	done()
}

// normalise scales the vectors at strategy to sum to 1, and writes each lane's strategy
// after the other at out.
func (v vectors) normalise(strategy, count, out string) {
	sum, p := v.zero(), word(strategy)
	v.repeat(argument(count), 1, func() {
		v.addTo(sum, at(p, 0))
		advance(v.bytes(), p)
	})
	inverse := v.div(v.load(v.constant(1)), sum)
	p, dst, stride := word(strategy), word(out), times(count, 8)
	triple := tripled(stride)
	v.repeat(argument(count), 1, func() {
		v.store(at(p, 0), v.mul(inverse, at(p, 0)))
		next := strided(copyOf(dst), stride, triple)
		for lane := range v.lanes() {
			MOVQ(copyOf(at(p, 8*lane)), next())
		}
		advance(v.bytes(), p)
		advance(8, dst)
	})
}

func laneCertify(v vectors) {
	v.function("laneCertify", "func(a *T, rows, cols int, low, x, y, scratch, row, col, value, gap *T)")
	v.normalise("x", "rows", "row")
	v.normalise("y", "cols", "col")

	a, x, y, xa := word("a"), word("x"), word("y"), word("scratch")
	width, zero := times("cols", v.bytes()), v.zero()
	offset, high := v.load(at(word("low"), 0)), v.zero()
	v.sweep(width, v.bytes(), func(j reg.GPVirtual) { v.store(indexed(xa, j, 1), zero) })
	rowsLeft := word("rows")
	for _, height := range []int{3, 1} {
		v.drain(rowsLeft, height, func() {
			starts, weights, sums := make([]reg.Register, height), make([]vector, height), make([]vector, height)
			for i := range height {
				starts[i], weights[i], sums[i] = copyOf(a), v.load(v.slot(x, i)), v.zero()
				ADDQ(width, a)
			}
			v.sweep(width, v.bytes(), func(j reg.GPVirtual) {
				column, total := v.load(indexed(y, j, 1)), v.load(indexed(xa, j, 1))
				for i := range height {
					shifted := v.sub(v.load(indexed(starts[i], j, 1)), offset)
					v.addProduct(sums[i], shifted, column)
					v.addProduct(total, shifted, weights[i])
				}
				v.store(indexed(xa, j, 1), total)
			})
			// A NaN strategy makes every sum NaN, and the last one stays in high.
			for _, sum := range sums {
				v.raise(high, sum)
			}
			advance(height*v.bytes(), x)
		})
	}
	low := v.load(at(xa, 0))
	v.sweep(width, v.bytes(), func(j reg.GPVirtual) { v.lower(low, indexed(xa, j, 1)) })
	v.store(at(word("gap"), 0), v.max(zero, v.sub(high, low)))
	v.addProduct(offset, v.add(low, high), v.constant(0.5))
	v.store(at(word("value"), 0), offset)
	done()
}
