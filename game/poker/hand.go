package poker

// Hands is the number of pairs of cards.
const Hands = Cards * (Cards - 1) / 2

// A Hand is a player's two cards, numbered from 0 to Hands-1.
type Hand uint16

// NewHand returns the hand of two different cards, in either order.
func NewHand(a, b Card) Hand {
	high, low := Hand(max(a, b)), Hand(min(a, b))
	return high*(high-1)/2 + low
}

var handCards = func() (table [Hands][2]Card) {
	for high := range Card(Cards) {
		for low := range high {
			table[NewHand(high, low)] = [2]Card{high, low}
		}
	}
	return table
}()

// Cards returns the higher card and the lower.
func (h Hand) Cards() (high, low Card) { return handCards[h][0], handCards[h][1] }

// Set holds the two cards.
func (h Hand) Set() Set { return handCards[h][0].Set() | handCards[h][1].Set() }

// String is such as "AsKh".
func (h Hand) String() string { return Names(handCards[h][:]) }

// Classes is the number of hands that differ before the flop.
const Classes = Ranks * Ranks

// A Class is a cell of the 13×13 grid, 13·row + column. Aces come first, pairs lie on the
// diagonal, and suited hands above it.
type Class uint8

// Class is the hand's cell in the grid.
func (h Hand) Class() Class {
	high, low := h.Cards()
	row, column := Ranks-1-high.Rank(), Ranks-1-low.Rank()
	if high.Suit() != low.Suit() {
		row, column = column, row
	}
	return Class(Ranks*row + column)
}

// String is such as "QQ", "AKs" or "T9o".
func (c Class) String() string {
	row, column := Ranks-1-int(c)/Ranks, Ranks-1-int(c)%Ranks
	name := string([]byte{rankNames[max(row, column)], rankNames[min(row, column)]})
	switch {
	case row > column:
		return name + "s"
	case row < column:
		return name + "o"
	}
	return name
}
