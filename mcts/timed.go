package mcts

import "github.com/matrixgame/matrixgame/game"

// NewTimed is like New, but lets a search that has a Time and no Simulations use it all: it allows up to a
// million simulations, or as many as fit in 512 MiB for each thread.
func NewTimed(g game.Game, options Options) (*Searcher, error) {
	const mostSimulations, mostBytes = 1 << 20, 512 << 20
	if options.Time == 0 || options.Simulations != 0 {
		return New(g, options)
	}
	for options.Simulations = mostSimulations; ; options.Simulations /= 2 {
		searcher, err := New(g, options)
		if err != nil || searcher.Bytes(1) <= mostBytes || options.Simulations < DefaultSimulations {
			return searcher, err
		}
		if err := searcher.Close(); err != nil {
			return nil, err
		}
	}
}
