package tree

import "github.com/matrixgame/matrixgame/game"

// Spread turns one mix of a table into the probabilities of an information set's actions, as Flatten
// does. Shares must be zeros.
func Spread(shares []float64, actions []int, mix game.Mix) error {
	ids := make([]int32, len(actions))
	for a, action := range actions {
		ids[a] = int32(action)
	}
	err := spread(shares, ids, mix)
	Normalise(shares)
	return err
}
