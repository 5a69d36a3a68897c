package kernels

import "context"

// A Follower is a Device that can show a round while it runs.
type Follower interface {
	// Follow is Advance, to the last bit, with an onlooker.
	Follow(ctx context.Context, games Games, round Round, tol Tolerance, out Solutions, onlooker Onlooker) error
}

// An Onlooker watches the games of a round. Calls about different games may come at once.
type Onlooker interface {
	// Next is the first iteration after the given one at which it wants to see a game.
	Next(game, iteration int) int
	// See is given the gap of the average strategies, and the game's part of Round.State, in which σ
	// and S may have any scale. The state lasts only for the call.
	See(game, iteration int, gap float64, state []float64)
}
