// Package gametest tests the rules of a game.
package gametest

import (
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
)

// Check fails the test if tree.Check finds a fault in g: imperfect recall, chance that does not sum
// to 1, an information set with differing actions, and more. The message has the moves that show it.
func Check(t testing.TB, g game.Game) {
	t.Helper()
	if err := tree.Check(t.Context(), g); err != nil {
		t.Error(err)
	}
}
