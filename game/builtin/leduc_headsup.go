package builtin

import (
	"encoding/binary"

	"github.com/matrixgame/matrixgame/game"
)

// Two-player Leduc is the game that gets sampled most, and has under a hundred betting
// sequences. Its states look their moves up in tables, which are recorded from leducState
// and so cannot disagree with it.
var (
	headsUpNodes, headsUpStates = recordBetting()
	headsUpShowdowns            = recordShowdowns()
)

// A headsUpNode is a point in the game, whatever the cards.
type headsUpNode struct {
	next        [3]uint8 // [action], or next[0] after any card
	turn        int8
	first, last uint8 // the legal actions, which are consecutive; for Chance, first is where the card goes
	folded      int8  // the sign of player 0's payoff after a fold, or else 0
	lost        level // what the loser has paid
}

// headsUpCards has three bits each for player 0's card, player 1's and the public one.
type headsUpCards uint16

func (c headsUpCards) at(i int) uint8 { return uint8(c >> (3 * i & 15) & 7) }

func (c headsUpCards) dealTo(s *leducState) {
	s.cards[0], s.cards[1], s.board = c.at(0), c.at(1), c.at(2)
}

func headsUpStart() *leducState {
	return (&leducRules{header: header{info: game.Info{Players: 2}}}).start()
}

// headsUpSign is the sign of player 0's payoff.
func headsUpSign(winners set) int8 { return int8(winners&1) - int8(winners>>1) }

// recordBetting returns each node, and the state that it stands for. That there is room for
// every uint8 spares the look-ups a bounds check.
func recordBetting() (nodes [256]headsUpNode, states []leducState) {
	states = []leducState{*headsUpStart()}
	for i := 0; i < len(states); i++ {
		s, node := states[i], &nodes[i]
		node.turn = s.turn
		var actions []int
		switch s.turn {
		case game.Terminal:
			if node.lost = min(s.paid[0], s.paid[1]); s.live.size() == 1 {
				node.folded = headsUpSign(s.live)
			}
		case game.Chance:
			node.first, actions = 3*s.dealt, []int{0}
		default:
			actions = s.Actions(s.Turn(), nil)
			node.first, node.last = uint8(actions[0]), uint8(actions[len(actions)-1])
		}
		for _, action := range actions {
			node.next[action] = uint8(len(states))
			states = append(states, s)
			states[len(states)-1].Play(action)
		}
	}
	return nodes, states
}

func recordShowdowns() (signs [1 << 9]int8) {
	s := headsUpStart()
	for cards := range signs {
		headsUpCards(cards).dealTo(s)
		signs[cards] = headsUpSign(s.winners())
	}
	return signs
}

type headsUpRules struct{ *leducRules }

func (r headsUpRules) Start() game.State {
	return &headsUpState{rules: r.leducRules, deck: headsUpStates[0].deck, turn: game.Chance}
}

type headsUpState struct {
	rules *leducRules
	deck  set
	cards headsUpCards
	node  uint8
	turn  int8
}

func (s *headsUpState) Turn() int { return int(s.turn) }

func (s *headsUpState) CopyFrom(other game.State) { *s = *other.(*headsUpState) }

func (s *headsUpState) Actions(player int, dst []int) []int {
	if player == game.Chance {
		return s.deck.appendTo(dst)
	}
	node := &headsUpNodes[s.node]
	if node.last-node.first == 1 {
		return append(dst, int(node.first), int(node.last))
	}
	return append(dst, leducFold, leducCall, leducRaise)
}

func (s *headsUpState) Chances(dst []float64) []float64 { return s.rules.appendChances(dst, s.deck) }

func (s *headsUpState) Key(player int, dst []byte) []byte {
	return binary.LittleEndian.AppendUint16(dst, uint16(s.node)<<6|uint16(s.cards.at(2))<<3|uint16(s.cards.at(player)))
}

func (s *headsUpState) Play(action int) {
	node := &headsUpNodes[s.node]
	if s.turn == game.Chance {
		s.deck &^= 1 << (action & 31)
		s.cards |= headsUpCards(action << (node.first & 15))
		action = 0
	}
	next := node.next[action]
	s.node, s.turn = next, headsUpNodes[next].turn
}

func (s *headsUpState) Payoffs(dst []float64) []float64 {
	node := &headsUpNodes[s.node]
	sign := headsUpShowdowns[s.cards%(1<<9)]
	if folded := node.folded; folded != 0 {
		sign = folded
	}
	won := float64(sign) * s.rules.stakes[node.lost]
	return append(dst, won, 0-won)
}

// general writes the same state in the form that can describe itself. A dst of the caller's stays on its stack.
func (s *headsUpState) general(dst *leducState) *leducState {
	*dst = headsUpStates[s.node]
	dst.rules = s.rules
	s.cards.dealTo(dst)
	return dst
}

func (s *headsUpState) Encode(player int, dst []float32) {
	s.general(&leducState{}).Encode(player, dst)
}

func (s *headsUpState) InfosetName(player int) string {
	return s.general(&leducState{}).InfosetName(player)
}

func (s *headsUpState) ActionName(player, action int) string {
	return s.general(&leducState{}).ActionName(player, action)
}

func (s *headsUpState) View(player int) string { return s.general(&leducState{}).View(player) }
