package flop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/poker"
)

// An Infoset is what the player to move knows.
type Infoset struct {
	Node  *Node
	Board poker.Set // empty before the flop
	Hand  poker.Hand
}

// String is the name in policy files, such as "AsKh:r" or "AsKh/Td6h2c:rc/cr".
func (at Infoset) String() string {
	if at.Board == 0 {
		return at.Hand.String() + ":" + at.Node.Moves
	}
	return at.Hand.String() + "/" + spell(at.Board, "") + ":" + at.Node.Moves
}

// spell names cards from the highest.
func spell(s poker.Set, separator string) string {
	var names []string
	for c := range s.All() {
		names = append(names, c.String())
	}
	slices.Reverse(names)
	return strings.Join(names, separator)
}

// ParseInfoset is the inverse of Infoset.String, for one player's information sets.
func (g *Game) ParseInfoset(player int, name string) (Infoset, error) {
	names, moves, _ := strings.Cut(name, ":")
	cards, err := poker.ParseCards(names)
	k := slices.IndexFunc(g.nodes, func(n *Node) bool { return n.Moves == moves && n.Turn == player })
	if err == nil && k >= 0 && len(cards) >= 2 && poker.SetOf(cards...)&^g.deck == 0 {
		at := Infoset{g.nodes[k], poker.SetOf(cards[2:]...), poker.NewHand(cards[0], cards[1])}
		if (at.Node.Late && len(cards) == 5 || !at.Node.Late && len(cards) == 2) && at.String() == name {
			return at, nil
		}
	}
	return Infoset{}, fmt.Errorf(`in %s, player %d has no information set %.60q: a name is such as "AsKh:r" or "AsKh/Td6h2c:rc/cr", with cards from the highest and suits in the order s, h, d, c`,
		g.name, player, name)
}

func (s *state) ActionName(player, action int) string {
	if player == game.Chance {
		return "Deal " + poker.Card(action).String()
	}
	return [Actions]string{"Fold", "Call", "Raise"}[action]
}

// describe says what a move did, in a player's words.
func describe(n *Node, action int) string {
	level := n.Paid[0] == n.Paid[1]
	switch {
	case action == Call && level:
		return "check"
	case action == Raise && level && n.Late:
		return "bet"
	}
	return [Actions]string{"fold", "call", "raise"}[action]
}

// rounds tells a player each round's moves.
func (s *state) rounds(player int) (told [2][]string) {
	n, round := s.game.nodes[0], 0
	for _, move := range s.node.Moves {
		if move == '/' {
			n, round = n.Next[0], 1
			continue
		}
		action, who := strings.IndexRune("fcr", move), "they "
		if n.Turn == player {
			who = "you "
		}
		told[round], n = append(told[round], who+describe(n, action)), n.Next[action]
	}
	return told
}

func (s *state) holding(player int) string {
	text := spell(s.hand(player).Set(), " ")
	if !s.node.Late {
		return text
	}
	kinds := [...]string{"high card", "a pair", "two pair", "three of a kind", "a straight", "a flush", "a full house", "four of a kind", "a straight flush"}
	return text + " (" + kinds[s.strength(player).Category()] + ")"
}

func (s *state) View(player int) string {
	if s.dealt < holeCards {
		return "You have no cards yet."
	}
	n, told := s.node, s.rounds(player)
	lines := []string{"You are the " + [2]string{"small", "big"}[player] + " blind", "Your cards: " + s.holding(player)}
	if n.Late {
		lines = append(lines, "Flop: "+spell(s.board(), " "))
	}
	for round, title := range [2]string{"Before the flop: ", "On the flop: "} {
		if len(told[round]) > 0 {
			lines = append(lines, title+strings.Join(told[round], ", "))
		}
	}
	lines = append(lines, fmt.Sprintf("Pot: %d, of which you put in %d", n.Paid[0]+n.Paid[1], n.Paid[player]))
	if n.Turn == player {
		lines = append(lines, fmt.Sprintf("To call: %d", n.Paid[1-player]-n.Paid[player]))
	}
	if n.Turn == game.Terminal && n.Folder() < 0 {
		lines = append(lines, "They show "+s.holding(1-player))
	}
	return strings.Join(lines, "\n")
}
