package builtin

import (
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/flop"
	"github.com/matrixgame/matrixgame/game/poker"
)

// The rules are in a package of their own, since the exact evaluation reads their betting and cards.
var flopHoldem = definition{
	name: "flop_holdem", summary: "heads-up limit hold'em that ends after the flop",
	parameters: []parameter{
		whole("ranks", poker.Ranks, 2, poker.Ranks, "how many of the highest ranks are in the deck"),
		whole("suits", poker.Suits, 1, poker.Suits, "how many suits are in the deck"),
	},
	build: func(s settings) (game.Game, error) { return flop.New(s.name(), s.whole("ranks"), s.whole("suits")) },
}
