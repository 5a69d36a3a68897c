package flop_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/flop"
)

func TestShortcutsEqualTheLongWay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, deck := range [][2]int{{13, 4}, {7, 1}, {3, 3}} {
		g := newGame(t, deck[0], deck[1])
		for range 1000 {
			for s := g.Start(); s.Turn() != game.Terminal; {
				turn := s.Turn()
				actions := s.Actions(turn, nil)
				if turn != game.Chance {
					checkBits(t, s)
					s.Play(actions[random.IntN(len(actions))])
					continue
				}
				dealt := 0
				for _, number := range []float64{0, math.Nextafter(1, 0), random.Float64()} {
					if dealt = s.(game.Dealer).Deal(number); dealt != actions[game.Pick(s.Chances(nil), number)] {
						t.Fatalf("%v deals %d of %v", number, dealt, actions)
					}
				}
				s.Play(dealt)
			}
		}
	}
}

func checkBits(t *testing.T, s game.State) {
	t.Helper()
	features, words := make([]float32, 256), make([]uint64, 4)
	s.(game.Encoder).Encode(s.Turn(), features[:flop.Features])
	s.(game.BitEncoder).EncodeBits(s.Turn(), words)
	for k, feature := range features {
		if float32(words[k/64]>>(k%64)&1) != feature {
			t.Fatalf("the bits %x differ from the features at %d", words, k)
		}
	}
}
