package flop

import (
	"math"
	"math/bits"

	"github.com/matrixgame/matrixgame/game/poker"
)

// Where each group of features starts. A first layer's weights on the ranks, suits and cards are their
// embeddings, and it sums those of the cards that are present.
const (
	earlyAt = 2            // after the player: one of the 15 sequences of moves before the flop
	lateAt  = earlyAt + 15 // one of the 10 on it
	// BettingFeatures come first, and are all that depends on the Node.
	BettingFeatures = lateAt + 10

	setFeatures = poker.Ranks + poker.Suits + poker.Cards
	handAt      = BettingFeatures
	boardAt     = handAt + setFeatures
	pairAt      = boardAt + setFeatures
	suitedAt    = pairAt + 1
	categoryAt  = suitedAt + 1
	levelAt     = categoryAt + int(poker.StraightFlush) + 1
	levels      = 32
	// Features is the length of an encoding.
	Features = levelAt + levels
)

// Encode writes the features of an information set over Features zeros. They are the same for any two
// sets that differ only in the names of the suits.
func (g *Game) Encode(at Infoset, dst []float32) {
	at.Node.Encode(dst)
	hand, board := canonical(at.Hand.Set(), at.Board)
	var cards [3]poker.Card
	encodeSet(board, dst[boardAt:], cards[:])
	encodeSet(hand, dst[handAt:], cards[:])
	if cards[0].Rank() == cards[1].Rank() {
		dst[pairAt] = 1
	} else if cards[0].Suit() == cards[1].Suit() {
		dst[suitedAt] = 1
	}
	if board != 0 {
		dst[categoryAt+int((hand|board).Strength().Category())] = 1
		for k := range int(g.levels()[board][poker.NewHand(cards[0], cards[1])]) {
			dst[levelAt+k] = 1
		}
	}
}

// Encode replaces the first BettingFeatures of an encoding.
func (n *Node) Encode(dst []float32) { *(*[BettingFeatures]float32)(dst) = n.features }

// suitBits is the room that a suit has in a poker.Set.
const suitBits = 16

// encodeSet also lists the cards.
func encodeSet(s poker.Set, dst []float32, cards []poker.Card) {
	for k := 0; s != 0; s, k = s&(s-1), k+1 {
		bit := bits.TrailingZeros64(uint64(s))
		rank, suit := bit%suitBits, bit/suitBits
		cards[k] = poker.NewCard(rank, suit)
		dst[rank], dst[poker.Ranks+suit], dst[poker.Ranks+poker.Suits+int(cards[k])] = 1, 1, 1
	}
}

// canonical renames the suits as board.Canonical does, and orders by the hand those that the board
// leaves tied.
func canonical(hand, board poker.Set) (poker.Set, poker.Set) {
	var keys [poker.Suits]uint32
	for suit := range keys {
		keys[suit] = uint32(uint16(board>>(suitBits*suit)))<<suitBits | uint32(uint16(hand>>(suitBits*suit)))
	}
	for _, pair := range [...][2]int{{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}} {
		a, b := &keys[pair[0]], &keys[pair[1]]
		*a, *b = max(*a, *b), min(*a, *b)
	}
	hand, board = 0, 0
	for suit, key := range keys {
		hand, board = hand|poker.Set(uint16(key))<<(suitBits*suit), board|poker.Set(key>>suitBits)<<(suitBits*suit)
	}
	return hand, board
}

// tabulateLevels grades each hand on each canonical flop by the share of the other hands that beat it,
// with ties as halves. Its root gives the finest steps to the strongest hands, which play the largest pots.
func (g *Game) tabulateLevels() map[poker.Set]*[poker.Hands]uint8 {
	var everyone, edges poker.Vector
	for _, h := range g.Hands(0) {
		everyone[h] = 1
	}
	table, others := map[poker.Set]*[poker.Hands]uint8{}, float64(choose(len(g.cards)-5, 2))
	for board := range g.Flops() {
		if kind, _ := board.Canonical(); kind != board {
			continue
		}
		poker.NewRanking(board).Showdown(&edges, &everyone)
		grades := new([poker.Hands]uint8)
		for _, h := range g.Hands(board) {
			beaten := (1 - edges[h]/others) / 2
			grades[h] = uint8(min(levels, (levels+1)*(1-math.Sqrt(beaten))))
		}
		table[board] = grades
	}
	return table
}
