package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// combineStrip is how many vectors of sums fit in the registers.
const combineStrip = 14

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

// block is the number of actions that match takes at a time.
const block = 8

// The fields of kernels.Step, and of simd.Tally.
const (
	stepPositive = 8 * iota
	stepNegative
	stepPredict
	stepWeight
	stepBytes
)

const (
	tallyScale = 8 * iota
	tallyReply
	tallyDue
	tallyBytes
)

// stepFields are the numbers of a step that update regrets.
type stepFields struct{ positive, negative, predict Op }

// regretStep updates one vector of float64 regrets, and returns the new weights, which may be
// negative. A nil step is a plain one.
func (v vectors) regretStep(regret Mem, instant vector, step *stepFields) vector {
	r := v.add(instant, regret)
	if step == nil {
		r = v.max(r, v.constant(0))
		v.store(regret, r)
		return r
	}
	// The greater product is the right one, because positive ≥ negative.
	r = v.max(v.mul(r, step.positive), v.mul(r, step.negative))
	v.store(regret, r)
	v.addProduct(r, instant, step.predict)
	return r
}

// either emits both bodies, and runs the first if the argument "plain" is true.
func (v vectors) either(plain, general func()) {
	other, end := v.label("general"), v.label("end")
	CMPB(argument("plain"), U8(0))
	JE(LabelRef(other))
	plain()
	JMP(LabelRef(end))
	Label(other)
	general()
	Label(end)
}

func match(v vectors) {
	v.function("match", "func(state *float64, count int, payoffs *T, step *[4]float64, own, other *[3]float64, weights *T, live *uint64)")
	d := v.double()
	payoffs, weights, live, state := word("payoffs"), word("weights"), word("live"), word("state")
	step, own, other, stride := word("step"), word("own"), word("other"), times("count", 8)
	triple := tripled(stride)
	fields := &stepFields{d.splat(at(step, stepPositive)), d.splat(at(step, stepNegative)), d.splat(at(step, stepPredict))}
	scale, expected, due := d.splat(at(other, tallyScale)), d.splat(at(other, tallyReply)), d.splat(at(own, tallyDue))
	zero, mass, won := d.zero(), d.zero(), d.zero()

	// The bits come in at the top of a word, which is written whole so that combine's load
	// of it need not wait for the cache.
	left := word("count")
	v.repeat(left, 64, func() {
		played, here, room := GP64(), GP64(), GP64()
		XORL(played.As32(), played.As32())
		MOVQ(U32(64), room)
		MOVQ(room, here)
		CMPQ(left, here)
		CMOVQLT(left, here)
		SUBQ(here, room)
		SUBQ(here, left)
		v.repeat(here, block, func() {
			for k := range block / d.lanes() {
				next := strided(state, stride, triple)
				regret, weight, sum, exists := next(), next(), next(), next()
				total := d.load(sum)
				d.addProduct(total, due, weight)
				d.store(sum, total)

				payoff := v.loadAsDouble(at(payoffs, k*d.lanes()*v.size()))
				instant := d.load(payoff)
				VFMSUB213PD(expected, scale, instant)
				share := d.max(d.regretStep(regret, d.mul(instant, exists), fields), zero)
				d.store(weight, share)
				v.storeFromDouble(at(weights, k*d.lanes()*v.size()), share)
				d.addTo(mass, share)
				d.addProduct(won, share, payoff)
				ORQ(d.bitsOf(d.greater(share, zero)), played)
				RORQ(U8(d.lanes()), played)
				advance(d.bytes(), state)
			}
			advance(block*v.size(), payoffs, weights)
		})
		SHRXQ(room, played, played)
		MOVQ(played, at(live, 0))
		advance(8, live)
	})

	inverse := d.div(d.load(d.constant(1)), d.reduce(mass, d.addTo))
	d.storeFirst(at(own, tallyScale), inverse)
	d.storeFirst(at(own, tallyReply), d.mul(d.mul(d.reduce(won, d.addTo), d.sub(zero, scale)), inverse))
	d.storeFirst(at(own, tallyDue), d.mul(inverse, d.splat(at(step, stepWeight))))
	done()
}
