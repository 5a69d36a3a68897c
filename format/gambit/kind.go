package gambit

import "github.com/matrixgame/matrixgame/game"

// IsExtensive says whether Read made a game from an .efg.
func IsExtensive(g game.Game) bool {
	_, is := g.(*extensive)
	return is
}
