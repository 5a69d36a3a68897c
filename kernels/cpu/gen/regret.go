package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The fields of kernels.Step and of simd.Tally, in bytes.
var (
	stepField, stepBytes       = kernels.fields("Step"), kernels.size("Step")
	stepPositive, stepNegative = stepField("Positive"), stepField("Negative")
	stepPredict, stepWeight    = stepField("Predict"), stepField("Weight")

	tallyScale, tallyReply = 8 * simd.integer("TallyScale"), 8 * simd.integer("TallyReply")
	tallyDue, tallyBytes   = 8 * simd.integer("TallyDue"), simd.size("Tally")
)

// stepFields are the numbers of a step that update regrets.
type stepFields struct{ positive, negative, predict Op }

func (v vectors) leastWeight() float64 {
	return simd.number(choose(v.single, "LeastSingleWeight", "LeastDoubleWeight"))
}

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
