package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// combineStrip is how many vectors of sums hide the latency of two multipliers.
const combineStrip = 8

func combine(v vectors) {
	v.function("combine", "func(out, cells *T, width, rows int, weights *T, live *uint64)")
	cells, weights, live, width := word("cells"), word("weights"), word("live"), word("width")
	v.specialise(width, v.lanes(), combineStrip, func(w int) {
		sums := make([]vector, w)
		for k := range sums {
			sums[k] = v.zero()
		}
		v.repeat(argument("rows"), 64, func() {
			top, end := v.label("bit"), v.label("spent")
			bits := copyOf(at(live, 0))
			TESTQ(bits, bits)
			JZ(LabelRef(end))
			Label(top)
			i := GP64()
			TZCNTQ(bits, i)
			weight := v.splat(indexed(weights, i, v.size()))
			IMUL3Q(U32(w*v.bytes()), i, i)
			ADDQ(cells, i)
			for k, sum := range sums {
				v.addProduct(sum, weight, at(i, k*v.bytes()))
			}
			BLSRQ(bits, bits)
			JNZ(LabelRef(top))
			Label(end)
			advance(8, live)
			advance(64*v.size(), weights)
			advance(64*w*v.bytes(), cells)
		})
		out := word("out")
		for k, sum := range sums {
			v.store(at(out, k*v.bytes()), sum)
		}
	})
	done()
}

// block is the number of actions that match takes at a time: one byte of live.
const block = 8

func match(v vectors) {
	v.function("match", "func(state *float64, count int, payoffs *T, step *[4]float64, weights *T, live *uint64)")
	d := v.double()
	count, payoffs, step, regret := word("count"), word("payoffs"), word("step"), word("state")
	after := func(array reg.Register) reg.Register {
		next := GP64()
		LEAQ(indexed(array, count, 8), next)
		return next
	}
	strategy := after(regret)
	sum := after(strategy)
	exists := after(sum)

	// total adds up the vectors that term gives over all actions.
	total := func(term func(of func(reg.Register) Mem, payoff func() vector) vector) vector {
		sums := make([]vector, block/d.lanes())
		for k := range sums {
			sums[k] = d.zero()
		}
		v.sweep(count, block, func(i reg.GPVirtual) {
			for k := range sums {
				d.addTo(sums[k], term(
					func(array reg.Register) Mem { return indexed(array, i, 8).Offset(k * d.bytes()) },
					func() vector { return v.loadAsDouble(indexed(payoffs, i, v.size()).Offset(k * d.lanes() * v.size())) },
				))
			}
		})
		for _, other := range sums[1:] {
			d.addTo(sums[0], other)
		}
		return d.reduce(sums[0], d.addTo)
	}

	expected := total(func(of func(reg.Register) Mem, payoff func() vector) vector {
		return d.mul(payoff(), of(strategy))
	})
	positive, negative, predict, zero := d.splat(at(step, 0)), d.splat(at(step, 8)), d.splat(at(step, 16)), d.zero()
	mass := total(func(of func(reg.Register) Mem, payoff func() vector) vector {
		instant := d.mul(d.sub(payoff(), expected), of(exists))
		r, discount := d.add(instant, of(regret)), d.load(negative)
		d.take(discount, d.greater(r, zero), positive)
		r = d.mul(r, discount)
		d.store(of(regret), r)
		d.addProduct(r, predict, instant)
		r = d.max(r, zero)
		d.store(of(strategy), r)
		return r
	})

	normalise := v.label("normalise")
	some := d.bitsOf(d.greater(mass, d.constant(1e-300)))
	TESTL(some.As32(), some.As32())
	JNZ(LabelRef(normalise))
	d.store(mass, total(func(of func(reg.Register) Mem, _ func() vector) vector {
		one := d.load(of(exists))
		d.store(of(strategy), one)
		return one
	}))
	Label(normalise)

	inverse, weight := d.div(d.load(d.constant(1)), mass), d.splat(at(step, 24))
	weights, live := word("weights"), word("live")
	v.sweep(count, block, func(i reg.GPVirtual) {
		var played reg.GPVirtual
		for k := range block / d.lanes() {
			of := func(array reg.Register) Mem { return indexed(array, i, 8).Offset(k * d.bytes()) }
			share := d.load(of(strategy))
			bits := d.bitsOf(d.greater(share, zero))
			share = d.mul(share, inverse)
			d.store(of(strategy), share)
			v.storeFromDouble(indexed(weights, i, v.size()).Offset(k*d.lanes()*v.size()), share)
			s := d.load(of(sum))
			d.addProduct(s, weight, share)
			d.store(of(sum), s)
			if k > 0 {
				SHLL(U8(k*d.lanes()), bits.As32())
				ORL(played.As32(), bits.As32())
			}
			played = bits
		}
		MOVB(played.As8(), at(live, 0))
		INCQ(live)
	})
	done()
}
