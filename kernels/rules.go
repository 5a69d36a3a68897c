package kernels

import "math"

// A Rule is a regret method: it gives the step of iteration t, which counts from 1.
type Rule func(t float64) Step

// Schedule fills steps with the iterations that follow the first done, and returns them.
func (r Rule) Schedule(steps []Step, done int) []Step {
	for k := range steps {
		steps[k] = r(float64(done + k + 1))
	}
	return steps
}

// RM is regret matching, which on trees is CFR.
func RM(float64) Step { return Step{Positive: 1, Negative: 1, Weight: 1} }

// RMPlus forgets negative regret, and averages linearly. On trees it is CFR+.
func RMPlus(t float64) Step { return Step{Positive: 1, Weight: t} }

// LinearCFR weighs both regrets and strategies by t.
func LinearCFR(t float64) Step { return Step{Positive: t / (t + 1), Negative: t / (t + 1), Weight: t} }

// DCFR is discounted CFR with α = 3/2, β = 0 and γ = 2.
func DCFR(t float64) Step {
	power := t * math.Sqrt(t)
	return Step{Positive: power / (power + 1), Negative: 0.5, Weight: t * t}
}

// DCFRPlus discounts, and forgets negative regret. Its constants are the best over random
// hold'em endgames.
func DCFRPlus(t float64) Step {
	power := math.Pow(t, 1.75)
	return Step{Positive: power / (power + 3), Weight: t * t * t * t}
}

// PCFRPlus expects the last regret again, and averages quadratically.
func PCFRPlus(t float64) Step { return Step{Positive: 1, Predict: 1, Weight: t * t} }
