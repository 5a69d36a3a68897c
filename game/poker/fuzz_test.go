package poker_test

import (
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/game/poker"
)

// What parses is written so that it parses to the same.
func FuzzText(f *testing.F) {
	for _, text := range []string{"QQ+, A5s-A2s;AKo : 0.5 T9s+ 99-66 AsKh:50%", "any", "[50]AA,KK[/50] # c", "AKo:0,75", "[10s, 6h/a♥]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := poker.ParseRange(text); err == nil {
			if again, err := poker.ParseRange(r.String()); err != nil || *again != *r {
				t.Errorf("the range %v parses again as %v: %v", r, again, err)
			}
		}
		if cards, err := poker.ParseCards(text); err == nil {
			if again, err := poker.ParseCards(poker.Names(cards)); err != nil || !slices.Equal(again, cards) {
				t.Errorf("the cards %v parse again as %v: %v", cards, again, err)
			}
		}
	})
}
