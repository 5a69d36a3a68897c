package endgame

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/matrixgame/matrixgame/game/poker"
)

// A View is all that a strategy says about one node.
type View struct {
	Line  Line // as the tree spells it
	Node  *Node
	Board []poker.Card
	Pot   int  // with all bets
	Moves Line // none unless the node is a Decision
	// Hands is [player]: those that its range and the board allow, from the highest cards.
	Hands [2][]HandView
}

// A HandView is one hand at a node. Its values are NaN if no hand of the opponent can meet it there.
type HandView struct {
	Hand poker.Hand
	// Weight is the hand's weight in the range, times how often it plays the line.
	Weight float64
	// Chance is the probability that the player holds it, given the line and the opponent's cards.
	Chance float64
	// Value is what it expects, in net chips since the start of the spot.
	Value float64
	// Shares and Values are [move], for the player to act: how often it makes the move, and what it then expects.
	Shares, Values []float64
}

// At describes the node at the end of a line. With 0 threads it uses all cores.
func (s *Strategy) At(ctx context.Context, line Line, threads int) (*View, error) {
	g := s.Game
	at, err := g.follow(line)
	if err != nil {
		return nil, err
	}
	n := &g.Nodes[at.node()]
	v := &View{Line: at.line, Node: n, Board: g.Board, Pot: g.Pot + n.Stakes[0] + n.Stakes[1], Moves: g.Moves(n)}
	if n.Dealt {
		v.Board = append(slices.Clip(g.Board), at.river)
	}
	e, t, reach := newEvaluator(ctx, s, threads), g.tableAt(at, n), s.reach(at)
	for p := range v.Hands {
		var met poker.Vector
		t.ranking.Fold(&met, reach[1-p])
		// What is left when the hand blocks all that the opponent has is rounding.
		least, total := 1e-12*slices.Max(reach[1-p][:]), 0.0
		values := func(node int32) (values []float64) {
			for k, each := range e.worths(t, node, p, reach[1-p]) {
				if h := t.hands[p][k]; met[h] > least {
					values = append(values, each.expected/met[h])
				} else {
					met[h], values = 0, append(values, math.NaN())
				}
			}
			return values
		}
		hands := make([]HandView, len(t.hands[p]))
		if n.Kind == Decision && int(n.Player) == p {
			for a, shares := range s.sharesByHand(at, len(line)) {
				for k, value := range values(n.First + int32(a)) {
					share := shares[t.hands[p][k]]
					hands[k].Shares, hands[k].Values = append(hands[k].Shares, share), append(hands[k].Values, value)
					hands[k].Value += share * value
				}
			}
		} else {
			for k, value := range values(at.node()) {
				hands[k].Value = value
			}
		}
		for _, h := range t.hands[p] {
			total += reach[p][h] * met[h]
		}
		for k, h := range t.hands[p] {
			hands[k].Hand, hands[k].Weight, hands[k].Chance = h, reach[p][h], reach[p][h]*met[h]/cmp.Or(total, 1)
		}
		slices.SortFunc(hands, func(a, b HandView) int { return cmp.Compare(b.Hand, a.Hand) })
		v.Hands[p] = hands
	}
	return v, ctx.Err()
}

// reach is each player's range, times how often each hand plays the line to a place.
func (s *Strategy) reach(at place) (reach [2]*poker.Vector) {
	g := s.Game
	board := poker.SetOf(g.Board...)
	if g.Nodes[at.node()].Dealt {
		board |= at.river.Set()
	}
	for p := range reach {
		reach[p] = new(poker.Vector)
		for _, h := range possible(g.Ranges[p], board) {
			reach[p][h] = g.Ranges[p][h]
		}
	}
	for k, next := range at.path[1:] {
		if n := &g.Nodes[at.path[k]]; n.Kind == Decision {
			for h, share := range s.sharesByHand(at, k)[next-n.First] {
				reach[n.Player][h] *= share
			}
		}
	}
	return reach
}

// A Summary is some hands together, each counting by its Chance.
type Summary struct {
	Weight, Chance float64   // their sums
	Value          float64   // NaN if Chance is 0
	Shares         []float64 // [move], for the player to act; nil if Chance is 0
}

// Summarise sums up all of a player's hands, and those of each cell of the 13×13 grid.
func (v *View) Summarise(player int) (all Summary, grid [poker.Classes]Summary) {
	for _, h := range v.Hands[player] {
		all.add(h)
		grid[h.Hand.Class()].add(h)
	}
	all.finish()
	for k := range grid {
		grid[k].finish()
	}
	return all, grid
}

func (s *Summary) add(h HandView) {
	if s.Weight += h.Weight; h.Chance == 0 {
		return
	}
	if s.Shares == nil && h.Shares != nil {
		s.Shares = make([]float64, len(h.Shares))
	}
	s.Chance, s.Value = s.Chance+h.Chance, s.Value+h.Chance*h.Value
	for a, share := range h.Shares {
		s.Shares[a] += h.Chance * share
	}
}

func (s *Summary) finish() {
	s.Value /= s.Chance
	for a := range s.Shares {
		s.Shares[a] /= s.Chance
	}
}

// Fill is how full each cell of the grid is: the mean Weight of the hands that the board allows it, as
// a share of the fullest cell's.
func (v *View) Fill(player int) (fill [poker.Classes]float64) {
	var hands [poker.Classes]float64
	board := poker.SetOf(v.Board...)
	for h := range poker.Hand(poker.Hands) {
		if h.Set()&board == 0 {
			hands[h.Class()]++
		}
	}
	for _, h := range v.Hands[player] {
		fill[h.Hand.Class()] += h.Weight / hands[h.Hand.Class()]
	}
	fullest := cmp.Or(slices.Max(fill[:]), 1)
	for k := range fill {
		fill[k] /= fullest
	}
	return fill
}
