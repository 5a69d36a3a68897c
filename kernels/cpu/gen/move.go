package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of simd.Mover, and of simd.Panel.
const (
	moverOther = 8 * iota
	moverPanel
	moverTurn
	moverPanels
	moverCount
	moverState
	moverPayoffs
	moverWeights
	moverLive
	moverEvery
	moverTally
)

const (
	panelCells = 8 * iota
	panelOut
	panelWidth
)

const (
	combineStrip = 14 // vectors of sums that fit in the registers
	block        = 8  // actions that match takes at a time
)

func move(v vectors) {
	v.function("move", "func(first *byte, steps *[4]float64, length int, plain bool)")
	own := word("first")
	Label("move")
	v.combine(own)
	v.match(own)
	MOVQ(at(own, moverOther), own)
	CMPQ(own, argument("first"))
	JNE(LabelRef("move"))
	ADDQ(U32(stepBytes), argument("steps"))
	DECQ(argument("length"))
	JG(LabelRef("move"))
	done()
}

// combine sets a mover's payoffs to the weighted sum of the rows that its opponent plays.
func (v vectors) combine(own reg.Register) {
	other, panel := copyOf(at(own, moverOther)), copyOf(at(own, moverPanel))
	v.repeat(at(own, moverPanels), 1, func() {
		MOVQ(panel, at(own, moverPanel))
		cells, weights, live := copyOf(at(panel, panelCells)), copyOf(at(other, moverWeights)), copyOf(at(other, moverLive))
		v.specialise(copyOf(at(panel, panelWidth)), v.lanes(), combineStrip, func(w int) {
			// A narrow panel sums odd and even rows apart, or each would wait for the last.
			sums := make([][]vector, choose(w <= 4, 2, 1))
			for chain := range sums {
				for range w {
					sums[chain] = append(sums[chain], v.zero())
				}
			}
			v.repeat(at(other, moverCount), 64, func() {
				v.eachBit(at(live, 0), len(sums), func(chain int, i reg.Register) {
					weight := v.splat(indexed(weights, i, v.size()))
					IMUL3Q(U32(w*v.bytes()), i, i)
					ADDQ(cells, i)
					for k, sum := range sums[chain] {
						v.addProduct(sum, weight, v.slot(i, k))
					}
				})
				advance(8, live)
				advance(64*v.size(), weights)
				advance(64*w*v.bytes(), cells)
			})
			out := copyOf(at(panel, panelOut))
			for k, sum := range sums[0] {
				if len(sums) > 1 {
					v.addTo(sum, sums[1][k])
				}
				v.store(v.slot(out, k), sum)
			}
		})
		ADDQ(at(own, moverTurn), panel)
	})
	NEGQ(at(own, moverTurn))
}

// eachBit emits body, unrolled, for the position of each bit that is set in a word.
func (v vectors) eachBit(src Mem, unrolled int, body func(turn int, position reg.Register)) {
	top, end, bits := v.label("bit"), v.label("spent"), copyOf(src)
	TESTQ(bits, bits)
	JZ(LabelRef(end))
	Label(top)
	for turn := range unrolled {
		position := GP64()
		TZCNTQ(bits, position)
		body(turn, position)
		BLSRQ(bits, bits)
		if turn < unrolled-1 {
			JZ(LabelRef(end))
		}
	}
	JNZ(LabelRef(top))
	Label(end)
}

// match applies the step to a mover, in one pass.
func (v vectors) match(own reg.Register) {
	d, other := v.double(), copyOf(at(own, moverOther))
	scale, expected := d.splat(at(other, moverTally+tallyScale)), d.splat(at(other, moverTally+tallyReply))
	mass, won := d.zero(), d.zero()
	v.either(func() { v.matchActions(own, scale, expected, mass, won, nil) }, func() {
		step := word("steps")
		fields := &stepFields{d.splat(at(step, stepPositive)), d.splat(at(step, stepNegative)), d.splat(at(step, stepPredict))}
		v.matchActions(own, scale, expected, mass, won, fields)
	})
	inverse := d.div(d.load(d.constant(1)), d.reduce(mass, d.addTo))
	d.storeFirst(at(own, moverTally+tallyScale), inverse)
	d.storeFirst(at(own, moverTally+tallyReply), d.mul(d.mul(d.reduce(won, d.addTo), d.sub(d.zero(), scale)), inverse))
	d.storeFirst(at(own, moverTally+tallyDue), d.mul(inverse, d.splat(at(word("steps"), stepWeight))))
}

func (v vectors) matchActions(own reg.Register, scale, expected, mass, won vector, step *stepFields) {
	d := v.double()
	due, least := d.splat(at(own, moverTally+tallyDue)), d.load(d.constant(v.leastWeight()))
	payoffs, weights, live := copyOf(at(own, moverPayoffs)), copyOf(at(own, moverWeights)), copyOf(at(own, moverLive))
	state, left, some := copyOf(at(own, moverState)), copyOf(at(own, moverCount)), GP64()
	XORL(some.As32(), some.As32())

	// The bits come in at the top of a word, which is written whole so that combine's load
	// of it need not wait for the cache.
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
				part := func(row int) Mem { return at(state, 8*block*row+k*d.bytes()) }
				regret, weight, sum, exists := part(0), part(1), part(2), part(3)
				total := d.load(sum)
				d.addProduct(total, due, weight)
				d.store(sum, total)

				payoff := v.loadAsDouble(at(payoffs, k*d.lanes()*v.size()))
				instant := d.load(payoff)
				VFMSUB213PD(expected, scale, instant)
				share := d.apply(VANDPS, VANDPD, exists, d.regretStep(regret, instant, least, step))
				d.store(weight, share)
				v.storeFromDouble(at(weights, k*d.lanes()*v.size()), share)
				d.addTo(mass, share)
				d.addProduct(won, share, payoff)
				ORQ(d.bitsOf(d.greater(share, least)), played)
				RORQ(U8(d.lanes()), played)
			}
			advance(4*8*block, state)
			advance(block*v.size(), payoffs, weights)
		})
		SHRXQ(room, played, played)
		MOVQ(played, at(live, 0))
		ORQ(played, some)
		advance(8, live)
	})

	end := v.label("played")
	TESTQ(some, some)
	JNZ(LabelRef(end))
	live, every := copyOf(at(own, moverLive)), copyOf(at(own, moverEvery))
	v.repeat(at(own, moverCount), 64, func() {
		MOVQ(copyOf(at(every, 0)), at(live, 0))
		advance(8, live, every)
	})
	Label(end)
}
