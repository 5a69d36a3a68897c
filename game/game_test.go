package game_test

import (
	"math"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/gametest"
)

// In trio, three players move at once, twice. The one named by the round sits it out.
type trio struct {
	played [2][3]int
	round  int
}

func (*trio) Info() game.Info {
	return game.Info{Name: "trio", Players: 3, Actions: 2, PerfectInformation: true}
}

func (*trio) Start() game.State                 { return new(trio) }
func (s *trio) Turn() int                       { return []int{game.Simultaneous, game.Simultaneous, game.Terminal}[s.round] }
func (s *trio) Chances(dst []float64) []float64 { return dst }
func (s *trio) Play(int)                        {}
func (s *trio) Payoffs(dst []float64) []float64 { return append(dst, 0, 0, 0) }
func (s *trio) CopyFrom(other game.State)       { *s = *other.(*trio) }
func (s *trio) PlayAll(actions []int)           { s.played[s.round], s.round = [3]int(actions), s.round+1 }

func (s *trio) Actions(player int, dst []int) []int {
	if player == 2*s.round {
		return dst
	}
	return append(dst, 0, 1)
}

func (s *trio) Key(_ int, dst []byte) []byte {
	for _, actions := range s.played[:s.round] {
		dst = append(dst, byte('1'+actions[0]), byte('1'+actions[1]), byte('1'+actions[2]))
	}
	return dst
}

func TestInTurns(t *testing.T) {
	gametest.Check(t, new(trio))
	s := game.InTurns(new(trio)).Start()
	var turns, unseen []int
	var keys []string
	for _, action := range []int{1, 0, 0, 1} {
		turns, unseen, keys = append(turns, s.Turn()), append(unseen, game.Unseen(s)), append(keys, game.InfosetName(s, s.Turn()))
		s.Play(action)
	}
	if !slices.Equal(turns, []int{1, 2, 0, 1}) || !slices.Equal(unseen, []int{0, 1, 0, 1}) || !slices.Equal(keys, []string{"", "", "021", "021"}) || s.Turn() != game.Terminal {
		t.Errorf("the turns are %v, with %v moves unseen and the keys %q, and then %d", turns, unseen, keys, s.Turn())
	}
}

func TestPick(t *testing.T) {
	shares := []float64{0, 0.25, 0, 0.7499999, 0}
	for random, want := range map[float64]int{0: 1, 0.2499: 1, 0.25: 3, math.Nextafter(1, 0): 3} {
		if got := game.Pick(shares, random); got != want {
			t.Errorf("%v picks %d, want %d", random, got, want)
		}
	}
}

func TestPolicyAt(t *testing.T) {
	p := game.Policy{Players: []map[string]game.Mix{{}, {"": {Actions: []int{1}, Probabilities: []float64{1}}}}}
	if mix, known := p.At(new(trio), 1); !known || mix.Pick(0) != 1 {
		t.Errorf("player 1 has %v, %v", mix, known)
	}
	if mix, known := p.At(new(trio), 2); known || !slices.Equal(mix.Probabilities, []float64{0.5, 0.5}) {
		t.Errorf("player 2 has %v, %v", mix, known)
	}
}
