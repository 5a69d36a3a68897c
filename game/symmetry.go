package game

// A Symmetry maps each state to an image that has the same value, as a mirror does a board.
type Symmetry struct {
	Features []int // feature i of a state is feature Features[i] of its image
	Actions  []int // action a in a state is action Actions[a] in its image
}

// Symmetric is a Game with symmetries, each of which makes another sample to learn from.
type Symmetric interface {
	// Symmetries lists them all, with the identity first.
	Symmetries() []Symmetry
}
