package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func markNonzeros(v vectors) {
	const differs = 0x04 // which a NaN does
	v.function("mark", "func(marks *uint64, a *T, rows, cols, stride int, inside uint64) int")
	marks, a, stride, zero, total := word("marks"), word("a"), times("stride", 4), v.zero(), GP64()
	XORL(total.As32(), total.As32())
	v.repeat(argument("rows"), 1, func() {
		row := GP64()
		XORL(row.As32(), row.As32())
		v.sweep(argument("cols"), v.lanes(), func(col reg.GPVirtual) {
			some := v.bitsOf(v.compare(differs, zero, indexed(a, col, 4)))
			SHLXQ(col, some, some)
			ORQ(some, row)
		})
		ANDQ(argument("inside"), row)
		MOVQ(row, at(marks, 0))
		POPCNTQ(row, row)
		ADDQ(row, total)
		ADDQ(stride, a)
		advance(8, marks)
	})
	Store(total, ReturnIndex(0))
	done()
}

var stripVectors = gemm.integer("StripVectors")

func multiplyMarked(v vectors) {
	v.function("multiplyMarked", "func(c, from, a, b, add *T, marks *uint64, rows, cStride, fromStride, aRow, bStride int, relu bool)")
	from, a, b, marks, cell := word("from"), word("a"), word("b"), word("marks"), GP64()
	cStride, fromStride, aRow, bStride := times("cStride", 4), times("fromStride", 4), times("aRow", 4), times("bStride", 4)
	XORL(cell.As32(), cell.As32())
	v.repeat(argument("rows"), 1, func() {
		sums := make([]vector, stripVectors)
		for j := range sums {
			sums[j] = v.load(at(from, j*v.bytes()))
		}
		left, next, summed, linear := copyOf(at(marks, 0)), v.label("next"), v.label("summed"), v.label("linear")
		TESTQ(left, left)
		JE(LabelRef(summed))
		Label(next)
		k := GP64()
		TZCNTQ(left, k)
		x := v.splat(indexed(a, k, 4))
		IMULQ(bStride, k)
		ADDQ(b, k)
		for j, sum := range sums {
			v.addProduct(sum, x, at(k, j*v.bytes()))
		}
		BLSRQ(left, left)
		JNE(LabelRef(next))
		Label(summed)

		v.ifGiven("add", func(add reg.GPVirtual) {
			for j, sum := range sums {
				v.addTo(sum, indexed(add, cell, 1).Offset(j*v.bytes()))
			}
		})
		CMPB(argument("relu"), U8(0))
		JE(LabelRef(linear))
		zero := v.zero()
		for _, sum := range sums {
			VMAXPS(sum, zero, sum) // in this order a NaN stays
		}
		Label(linear)
		c := word("c")
		for j, sum := range sums {
			v.store(indexed(c, cell, 1).Offset(j*v.bytes()), sum)
		}
		ADDQ(cStride, cell)
		ADDQ(fromStride, from)
		ADDQ(aRow, a)
		advance(8, marks)
	})
	done()
}
