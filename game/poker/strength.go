package poker

import "math/bits"

// A Strength orders hands at a showdown: the greater wins, and equals tie. From the top, its bits
// are the Category, the ranks that make it, and the ranks that break its ties.
type Strength uint32

// A Category is a kind of five-card hand.
type Category uint8

// The categories, from the weakest.
const (
	HighCard Category = iota
	Pair
	TwoPair
	Trips
	Straight
	Flush
	FullHouse
	Quads
	StraightFlush
)

// Category is the kind of the hand.
func (s Strength) Category() Category { return Category(s >> (2 * Ranks)) }

func strength(c Category, main, kickers uint32) Strength {
	return Strength(uint32(c)<<(2*Ranks) | main<<Ranks | kickers)
}

// Strength is that of the best five of 5 to 7 cards. It works on each suit's bits and needs no
// table, so it costs nothing at start-up and nothing in the cache.
func (s Set) Strength() Strength {
	c, d, h, p := s.ranks(0), s.ranks(1), s.ranks(2), s.ranks(3)
	// Seven cards with five of a suit hold neither quads nor a full house.
	for _, suit := range [...]uint32{c, d, h, p} {
		if bits.OnesCount32(suit) >= 5 {
			if run := straights(suit); run != 0 {
				return strength(StraightFlush, highest(run), 0)
			}
			return strength(Flush, 0, best(suit, 5))
		}
	}
	one, two, three, four := c|d|h|p, c&d|h&p|(c|d)&(h|p), c&d&(h|p)|h&p&(c|d), c&d&h&p
	switch run := straights(one); {
	case four != 0:
		return strength(Quads, four, highest(one&^four))
	case three != 0 && two&(two-1) != 0:
		return strength(FullHouse, highest(three), highest(two&^highest(three)))
	case run != 0:
		return strength(Straight, highest(run), 0)
	case three != 0:
		return strength(Trips, three, best(one&^three, 2))
	case two&(two-1) != 0:
		two = best(two, 2)
		return strength(TwoPair, two, highest(one&^two))
	case two != 0:
		return strength(Pair, two, best(one&^two, 3))
	}
	return strength(HighCard, 0, best(one, 5))
}

// straights has a bit for the lowest card of each run of five, where bit 0 is a low ace.
func straights(ranks uint32) uint32 {
	r := ranks<<1 | ranks>>(Ranks-1)
	return r & (r >> 1) & (r >> 2) & (r >> 3) & (r >> 4)
}

func highest(ranks uint32) uint32 { return 1 << bits.Len32(ranks) >> 1 }

// best keeps the n highest ranks.
func best(ranks uint32, n int) uint32 {
	for extra := bits.OnesCount32(ranks) - n; extra > 0; extra-- {
		ranks &= ranks - 1
	}
	return ranks
}
