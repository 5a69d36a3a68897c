package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rootOf is the square root.
func (v vectors) rootOf(x Op) vector { return v.apply(VSQRTPS, VSQRTPD, x) }

// meanOf is the sum of x's lanes times the parameter share, in each lane.
func (v vectors) meanOf(x vector) vector {
	return v.mul(v.reduce(x, v.addTo), v.splat(argument("share")))
}

// normRows emits body for each row, with a function that sweeps along it, and moves the pointers on.
func (v vectors) normRows(scale reg.Register, matrices []reg.Register, body func(along func(func(j reg.GPVirtual)))) {
	stride := times("stride", 4)
	v.repeat(argument("rows"), 1, func() {
		body(func(visit func(j reg.GPVirtual)) { v.sweep(argument("cols"), v.lanes(), visit) })
		for _, pointer := range matrices {
			ADDQ(stride, pointer)
		}
		advance(4*gemm.integer("NarrowStride"), scale)
	})
}

func layerNorm(v vectors) {
	v.function("normalise", "func(out, in, add, scale, gain, bias, inside *T, rows, cols, stride int, share, epsilon T)")
	out, in, add, scale := word("out"), word("in"), word("add"), word("scale")
	gain, bias, inside := word("gain"), word("bias"), word("inside")
	v.normRows(scale, []reg.Register{out, in, add}, func(along func(func(j reg.GPVirtual))) {
		sum, squares, zero := v.zero(), v.zero(), v.zero()
		along(func(j reg.GPVirtual) { v.addTo(sum, indexed(in, j, 4)) })
		mean := v.meanOf(sum)
		centred := func(j reg.GPVirtual) vector {
			x := v.load(indexed(in, j, 4))
			v.subProduct(x, mean, indexed(inside, j, 4))
			return x
		}
		along(func(j reg.GPVirtual) {
			x := centred(j)
			v.addProduct(squares, x, x)
		})
		factor := v.div(v.load(v.constant(1)), v.rootOf(v.add(v.meanOf(squares), v.splat(argument("epsilon")))))
		v.storeFirst(at(scale, 0), factor)
		along(func(j reg.GPVirtual) {
			x, y := v.mul(centred(j), factor), v.load(indexed(bias, j, 4))
			v.store(indexed(in, j, 4), x)
			v.addProduct(y, x, indexed(gain, j, 4))
			v.ifGiven("add", func(reg.GPVirtual) { v.addTo(y, indexed(add, j, 4)) })
			v.store(indexed(out, j, 4), v.max(zero, y))
		})
	})
	done()
}

func layerNormBack(v vectors) {
	v.function("normaliseBack", "func(out, in, with, scale, gain, inside *T, rows, cols, stride int, share T)")
	out, in, with, scale := word("out"), word("in"), word("with"), word("scale")
	gain, inside := word("gain"), word("inside")
	v.normRows(scale, []reg.Register{out, in, with}, func(along func(func(j reg.GPVirtual))) {
		sum, dot := v.zero(), v.zero()
		along(func(j reg.GPVirtual) {
			g := v.mul(v.load(indexed(in, j, 4)), indexed(gain, j, 4))
			v.addTo(sum, g)
			v.addProduct(dot, g, indexed(with, j, 4))
		})
		mean, slope, factor := v.meanOf(sum), v.meanOf(dot), v.splat(at(scale, 0))
		along(func(j reg.GPVirtual) {
			delta, x := v.load(indexed(in, j, 4)), v.load(indexed(with, j, 4))
			g := v.mul(delta, indexed(gain, j, 4))
			v.subProduct(g, mean, indexed(inside, j, 4))
			v.subProduct(g, slope, x)
			v.store(indexed(out, j, 4), v.mul(g, factor))
			v.store(indexed(with, j, 4), v.mul(x, delta))
		})
	})
	done()
}
