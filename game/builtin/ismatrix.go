package builtin

import "github.com/matrixgame/matrixgame/game"

// IsMatrix says whether a game from this package is one simultaneous move of two players, who win
// opposite amounts. MatrixPolicy fits such a game.
func IsMatrix(g game.Game) bool {
	rules, isOneShot := g.(*oneShotRules)
	if !isOneShot || rules.info.Players != 2 || rules.turnLine(0) != "" {
		return false
	}
	_, hasAnySum := rules.form.(*profileForm)
	return !hasAnySum
}
