package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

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

// leastWeight is simd.LeastWeight.
func (v vectors) leastWeight() float64 { return choose(v.single, 1e-15, 1e-100) }

// regretStep updates one vector of regrets, and returns the new weights. A nil step is
// a plain one.
func (v vectors) regretStep(regret Mem, instant vector, least Op, step *stepFields) vector {
	r := v.add(instant, regret)
	if step == nil {
		r = v.max(r, least)
		v.store(regret, r)
		return r
	}
	// The greater product is the right one, because positive ≥ negative.
	r = v.max(v.mul(r, step.positive), v.mul(r, step.negative))
	v.store(regret, r)
	v.addProduct(r, instant, step.predict)
	return v.max(r, least)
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
