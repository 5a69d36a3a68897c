package kernels

// CheckEvery is the number of iterations between two looks at a game's gap.
const CheckEvery = 32

// A Step is one iteration of an update rule. The row player moves first, and the column
// player answers the new strategy. With u the payoffs of a player's actions, as shares of
// the payoff range, and σ its strategy:
//
//	r = u − σ·u
//	R = (R + r) · (Positive if R + r > 0, else Negative)
//	σ = max(R + Predict·r, 0), normalised; uniform if that is all zero
//	S = S + Weight·σ
//
// Positive is never less than Negative.
type Step struct{ Positive, Negative, Predict, Weight float64 }

// Update gives R's new value, and that of σ before it is clipped and normalised.
func (s *Step) Update(regret, instant float64) (updated, weight float64) {
	if updated = regret + instant; updated > 0 {
		updated *= s.Positive
	} else {
		updated *= s.Negative
	}
	return updated, updated + s.Predict*instant
}

// A Round is a run of iterations, and the state that they advance.
type Round struct {
	// Steps has one entry an iteration.
	Steps []Step
	// Done is the number of iterations before the round. It places the checks.
	Done int
	// Fresh says that State holds nothing yet: regrets and sums start at 0, and σ uniform.
	Fresh bool
	// Precise asks for u in float64. Otherwise a device may use float32, with which the
	// gap stalls near 1e-7 of the range, or in a Fresh round whose tolerance allows it, 16-bit
	// fixed point. R and S accumulate in float64, apart from what came since the last check.
	Precise bool

	// State is [game, 3, rows+cols]: R, σ and S, each with the row player's actions first.
	// A Fresh round that no other will follow may leave it nil.
	State []float64
	// Ran is [game]: how many of the steps each game took.
	Ran []int32
}

// StateLen is the length of one game's part of Round.State.
func StateLen(rows, cols int) int { return 3 * (rows + cols) }
