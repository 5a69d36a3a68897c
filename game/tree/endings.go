package tree

import (
	"context"

	"github.com/matrixgame/matrixgame/game"
)

// VisitEndings walks the first variant again, and calls visit with each terminal history: its leaf,
// the probability of chance's moves, its payoffs and its state. The last two last only for the call.
func (t *Tree) VisitEndings(ctx context.Context, visit func(leaf int, chance float64, payoffs []float64, s game.State)) error {
	w, err := newWalker(ctx, t.Variants[0].Game)
	if err != nil {
		return err
	}
	leaf := -1
	w.decide = func(game.State, int, []int) (int32, error) { return 0, nil }
	w.end = func(chance float64, payoffs []float64, newLeaf bool) {
		if newLeaf {
			leaf++
		}
		visit(leaf, chance, payoffs, w.frames[w.depth].state)
	}
	return w.run()
}
