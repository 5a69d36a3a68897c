package flop

import (
	"cmp"
	"encoding/binary"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/poker"
)

// A state deals each hand, and the flop, one card at a time from its lowest. So every deal has one
// history, and no move of chance has more outcomes than the deck has cards. An outcome is a poker.Card.
type state struct {
	game  *Game
	node  *Node
	gone  poker.Set
	cards [allCards]poker.Card
	dealt uint8
}

func (s *state) Turn() int {
	if s.dealt < holeCards {
		return game.Chance
	}
	return s.node.Turn
}

func (s *state) CopyFrom(other game.State) { *s = *other.(*state) }

// due is the lowest card that may come next, and how many must follow it in the same hand or flop.
func (s *state) due() (lowest poker.Card, later int) {
	later = [allCards]int{1, 0, 1, 0, 2, 1, 0}[s.dealt]
	if s.dealt%2 == 1 || s.dealt > holeCards {
		lowest = s.cards[s.dealt-1] + 1
	}
	return lowest, later
}

func (s *state) Actions(player int, dst []int) []int {
	if player != game.Chance {
		return append(dst, s.node.Legal...)
	}
	lowest, later := s.due()
	for c := lowest; c < poker.Cards; c++ {
		if (s.game.deck &^ s.gone).Has(c) {
			dst = append(dst, int(c))
		}
	}
	return dst[:len(dst)-later]
}

// Chances weighs a card by the number of ways to finish the hand or flop with higher ones.
func (s *state) Chances(dst []float64) []float64 {
	lowest, later := s.due()
	left := 0
	for c := lowest; c < poker.Cards; c++ {
		if (s.game.deck &^ s.gone).Has(c) {
			left++
		}
	}
	each := 1 / float64(choose(left, later+1))
	for higher := left - 1; higher >= later; higher-- {
		dst = append(dst, float64(choose(higher, later))*each)
	}
	return dst
}

func (s *state) Play(action int) {
	if s.Turn() != game.Chance {
		s.node = s.node.Next[action]
		return
	}
	s.cards[s.dealt], s.gone = poker.Card(action), s.gone|poker.Card(action).Set()
	if s.dealt++; s.dealt == allCards {
		s.node = s.node.Next[0]
	}
}

func (s *state) hand(player int) poker.Hand {
	return poker.NewHand(s.cards[2*player], s.cards[2*player+1])
}

func (s *state) board() poker.Set {
	if !s.node.Late {
		return 0
	}
	return poker.SetOf(s.cards[holeCards:]...)
}

func (s *state) infoset(player int) Infoset { return Infoset{s.node, s.board(), s.hand(player)} }

func (s *state) Key(player int, dst []byte) []byte {
	c := &s.cards
	return binary.LittleEndian.AppendUint64(dst, uint64(s.hand(player))|uint64(s.node.ID)<<16|uint64(c[4])<<32|uint64(c[5])<<40|uint64(c[6])<<48)
}

func (s *state) strength(player int) poker.Strength {
	return (s.hand(player).Set() | s.board()).Strength()
}

func (s *state) Payoffs(dst []float64) []float64 {
	sign := 2*s.node.Folder() - 1
	if s.node.Folder() < 0 {
		sign = cmp.Compare(s.strength(0), s.strength(1))
	}
	won := float64(sign) * s.node.Stake()
	return append(dst, won, 0-won)
}

func (s *state) Encode(player int, dst []float32) { s.game.Encode(s.infoset(player), dst) }

func (s *state) InfosetName(player int) string { return s.infoset(player).String() }
