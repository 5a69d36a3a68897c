package tree_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
)

// A careless game deals one of 128 cards, which player 0 sees, and has twelve moves in the open. Its states
// share their history with their copies, which does no harm to one walk that goes depth first.
type careless struct {
	shuffles bool                // the cards come in any order, as from a map
	visit    func(history []int) // sees each ending
}

const carelessCards, carelessMoves = 128, 12

func (careless) Info() game.Info { return game.Info{Name: "careless", Players: 2, Actions: 2} }
func (g careless) Start() game.State {
	return &carelessState{g, make([]int, 0, 1+carelessMoves)}
}

type carelessState struct {
	careless
	history []int
}

func (s *carelessState) CopyFrom(other game.State) { *s = *other.(*carelessState) }
func (s *carelessState) Play(action int)           { s.history = append(s.history, action) }

func (s *carelessState) Turn() int {
	switch len(s.history) {
	case 0:
		return game.Chance
	case 1 + carelessMoves:
		return game.Terminal
	}
	return len(s.history) % 2
}

func (s *carelessState) Actions(player int, dst []int) []int {
	if player != game.Chance {
		return append(dst, 0, 1)
	} else if s.shuffles {
		return append(dst, rand.Perm(carelessCards)...)
	}
	for card := range carelessCards {
		dst = append(dst, card)
	}
	return dst
}

func (*carelessState) Chances(dst []float64) []float64 {
	return append(dst, slices.Repeat([]float64{1.0 / carelessCards}, carelessCards)...)
}

func (s *carelessState) Key(player int, dst []byte) []byte {
	if player == 0 {
		dst = append(dst, byte('a'+s.history[0]%4))
	}
	for _, action := range s.history[1:] {
		dst = append(dst, byte('0'+action))
	}
	return dst
}

func (s *carelessState) Payoffs(dst []float64) []float64 {
	if s.visit != nil {
		s.visit(s.history)
	}
	return append(dst, float64(s.history[0]), -float64(s.history[0]))
}

func TestThreadsDealEachCardOfACarelessGameOnce(t *testing.T) {
	for _, g := range []careless{{}, {shuffles: true}} {
		compiled, err := tree.Compile(t.Context(), g, tree.Options{Threads: 3})
		if err != nil {
			t.Fatal(err)
		}
		var leaves [carelessCards]int
		for _, class := range compiled.Classes {
			leaves[int(compiled.Variants[0].Outcomes[3*class+1])]++
		}
		if slices.Min(leaves[:]) != 1<<carelessMoves || slices.Max(leaves[:]) != 1<<carelessMoves {
			t.Errorf("%+v: the cards have these numbers of leaves: %v", g, leaves)
		}
	}
}

// panicsAt has a game panic at the last ending of a card that threads share, as long as it says so.
func panicsAt(cause error, still func() bool) careless {
	return careless{visit: func(history []int) {
		if history[0] == 100 && !slices.Contains(history, 0) && still() {
			panic(cause)
		}
	}}
}

func TestAGamesPanicReachesTheCallerAsItIs(t *testing.T) {
	cause := errors.New("no such card")
	defer func() {
		if raised, _ := recover().(error); !errors.Is(raised, cause) {
			t.Errorf("the panic is %v", raised)
		}
	}()
	_, _ = tree.Compile(t.Context(), panicsAt(cause, func() bool { return true }), tree.Options{Threads: 3})
}

func TestAFaultThatOnlyThreadsMeetIsNamed(t *testing.T) {
	var met atomic.Bool
	_, err := tree.Compile(t.Context(), panicsAt(errors.New("a race"), func() bool { return !met.Swap(true) }), tree.Options{Threads: 3})
	if err == nil || !strings.Contains(err.Error(), "not safe for concurrent use") || !strings.Contains(err.Error(), "a race") {
		t.Errorf("got %v", err)
	}
}
