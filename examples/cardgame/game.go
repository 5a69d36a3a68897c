package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/matrixgame/matrixgame/game"
)

// Swap is a game in which two players ante 1 and get a card each from a deck numbered from 0. The first
// may pay Price to the second, throw its card away face down and draw another. Then it checks or bets 2,
// and after a bet the second folds or calls. The higher card wins.
type Swap struct {
	Cards int
	Price float64
}

// The players' actions.
const (
	keep = iota
	swap
	check
	bet
	fold
	call
)

var actionNames = [...]string{"keep", "swap", "check", "bet", "fold", "call"}

// Info implements game.Game.
func (g Swap) Info() game.Info {
	name := fmt.Sprintf("swap(cards=%d,price=%g)", g.Cards, g.Price)
	return game.Info{Name: name, Players: 2, Actions: len(actionNames), Features: 2*g.Cards + len(actionNames)}
}

// Start implements game.Game.
func (g Swap) Start() game.State { return &state{Swap: g} }

// A state has arrays, not slices, so that an assignment copies it.
type state struct {
	Swap
	cards        [3]int // the first player's, the second's, and the one drawn
	moves        [3]int
	dealt, moved int
}

func (s *state) CopyFrom(other game.State) { *s = *other.(*state) }

func (s *state) swapped() bool { return s.moved > 0 && s.moves[0] == swap }

func (s *state) Turn() int {
	switch {
	case s.dealt < 2 || s.dealt == 2 && s.swapped():
		return game.Chance
	case s.moved < 2:
		return 0
	case s.moved == 2 && s.moves[1] == bet:
		return 1
	default:
		return game.Terminal
	}
}

func (s *state) Actions(player int, dst []int) []int {
	if player != game.Chance {
		return append(dst, 2*s.moved, 2*s.moved+1)
	}
	for card := range s.Cards {
		if !slices.Contains(s.cards[:s.dealt], card) {
			dst = append(dst, card)
		}
	}
	return dst
}

func (s *state) Chances(dst []float64) []float64 {
	for range s.Cards - s.dealt {
		dst = append(dst, 1/float64(s.Cards-s.dealt))
	}
	return dst
}

func (s *state) Play(action int) {
	if s.Turn() == game.Chance {
		s.cards[s.dealt] = action
		s.dealt++
	} else {
		s.moves[s.moved] = action
		s.moved++
	}
}

// Key has all that the player has seen. Without the card thrown away, recall would be imperfect.
func (s *state) Key(player int, dst []byte) []byte {
	dst = strconv.AppendInt(dst, int64(s.cards[player]), 10)
	for _, move := range s.moves[:s.moved] {
		dst = append(append(dst, ' '), actionNames[move]...)
	}
	if player == 0 && s.swapped() {
		dst = strconv.AppendInt(append(dst, ' '), int64(s.cards[2]), 10)
	}
	return dst
}

// Encode says the same for networks. Nothing else needs it.
func (s *state) Encode(player int, dst []float32) {
	dst[s.cards[player]] = 1
	if player == 0 && s.swapped() {
		dst[s.Cards+s.cards[2]] = 1
	}
	for _, move := range s.moves[:s.moved] {
		dst[2*s.Cards+move] = 1
	}
}

func (s *state) Payoffs(dst []float64) []float64 {
	card, paid, won := s.cards[0], 0.0, 1.0
	if s.swapped() {
		card, paid = s.cards[2], s.Price
	}
	if s.moves[2] == call {
		won = 3
	}
	if s.moves[2] != fold && card < s.cards[1] {
		won = -won
	}
	return append(dst, won-paid, paid-won)
}
