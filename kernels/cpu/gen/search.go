package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// highest has eight lanes in every instruction set: most nodes have no more edges than that.
func highest(v vectors) {
	v.function("highest", "func(lines *T, count int, x T) int")
	lines, x, best := word("lines"), v.splat(argument("x")), v.load(v.constant(math.Inf(-1)))
	heights := func(first reg.GPVirtual) vector {
		group := indexed(lines, first, 2*v.size())
		return v.add(v.mul(x, group.Offset(v.bytes())), group)
	}
	v.sweep(argument("count"), v.lanes(), func(first reg.GPVirtual) { v.raise(best, heights(first)) })
	best = v.reduce(best, v.raise)
	found, slot := v.label("found"), GP64()
	v.sweep(argument("count"), v.lanes(), func(first reg.GPVirtual) {
		TZCNTQ(v.bitsOf(v.equal(heights(first), best)), slot)
		LEAQ(indexed(first, slot, 1), slot)
		JCC(LabelRef(found))
	})
	XORL(slot.As32(), slot.As32()) // a NaN
	Label(found)
	Store(slot, ReturnIndex(0))
	done()
}
