package engine

import (
	"math"
	"sync"

	"github.com/matrixgame/matrixgame/kernels"
)

// rules gives each regret method's step at iteration t, which counts from 1. All of them
// alternate between the players.
var rules = map[Method]func(t float64) kernels.Step{
	RM:     func(float64) kernels.Step { return kernels.Step{Positive: 1, Negative: 1, Weight: 1} },
	RMPlus: func(t float64) kernels.Step { return kernels.Step{Positive: 1, Weight: t} },
	Linear: func(t float64) kernels.Step {
		return kernels.Step{Positive: t / (t + 1), Negative: t / (t + 1), Weight: t}
	},
	// α = 3/2, β = 0 and γ = 2.
	DCFR: func(t float64) kernels.Step {
		power := t * math.Sqrt(t)
		return kernels.Step{Positive: power / (power + 1), Negative: 0.5, Weight: t * t}
	},
	// The constants are the best over random hold'em endgames.
	DCFRPlus: func(t float64) kernels.Step {
		power := math.Pow(t, 1.75)
		return kernels.Step{Positive: power / (power + 3), Weight: t * t * t * t}
	},
	PCFRPlus: func(t float64) kernels.Step { return kernels.Step{Positive: 1, Predict: 1, Weight: t * t} },
}

// schedule fills steps with a method's iterations after done.
func schedule(steps []kernels.Step, method Method, done int) []kernels.Step {
	rule := rules[method]
	for k := range steps {
		steps[k] = rule(float64(done + k + 1))
	}
	return steps
}

// openings has each method's steps up to the first milestone, which take longer to work out
// than one small game does to solve.
var openings = func() map[Method]func() []kernels.Step {
	all := map[Method]func() []kernels.Step{}
	for method := range rules {
		all[method] = sync.OnceValue(func() []kernels.Step { return schedule(make([]kernels.Step, firstMilestone), method, 0) })
	}
	return all
}()
