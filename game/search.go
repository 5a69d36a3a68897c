package game

// Bounded is a Game that knows its payoffs' range. A search can then tell that a move wins
// outright, and need not look at the others.
type Bounded interface {
	// PayoffRange is the least and the most that player 0 can win.
	PayoffRange() (low, high float64)
}

// A Finisher is a State that plays a random game faster than calls of Actions and Play would.
type Finisher interface {
	// Finish plays to the end, with uniform moves and with Chance's own probabilities, which
	// depend only on the state and the seed. Only Turn, Payoffs and CopyFrom are called after it.
	Finish(seed uint64)
}

// An Ender is a State that can tell which actions end the game faster than playing each would.
type Ender interface {
	// Endings appends to dst the legal actions of the player to move that lead straight to Terminal.
	Endings(dst []int) []int
}
