package tree

import (
	"context"

	"github.com/matrixgame/matrixgame/game"
)

// Estimate is a quick guess at the number of histories, which is the same at every call. It does not check
// the rules.
func Estimate(ctx context.Context, g game.Game) (float64, error) {
	return estimate(ctx, game.InTurns(g))
}
