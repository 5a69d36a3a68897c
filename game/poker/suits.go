package poker

// A Permutation renames the suits: s becomes p[s].
type Permutation [Suits]uint8

// Permutations lists all 24, beginning with the one that changes nothing.
func Permutations() []Permutation {
	all := make([]Permutation, 0, 24)
	for code := range 1 << (2 * Suits) {
		p := Permutation{uint8(code >> 6), uint8(code >> 4 & 3), uint8(code >> 2 & 3), uint8(code & 3)}
		if 1<<p[0]|1<<p[1]|1<<p[2]|1<<p[3] == 1<<Suits-1 {
			all = append(all, p)
		}
	}
	return all
}

// Card renames the suit of c.
func (p Permutation) Card(c Card) Card { return NewCard(c.Rank(), int(p[c.Suit()])) }

// Hand renames the suits of h.
func (p Permutation) Hand(h Hand) Hand {
	high, low := h.Cards()
	return NewHand(p.Card(high), p.Card(low))
}

// Set renames the suits of s.
func (p Permutation) Set(s Set) (renamed Set) {
	for from, to := range p {
		renamed |= Set(s.ranks(from)) << (16 * to)
	}
	return renamed
}

// Canonical returns the one set that stands for all that differ from s only in the names of
// their suits, and a permutation that turns s into it. The 22,100 flops have 1,755 such sets.
func (s Set) Canonical() (Set, Permutation) {
	var p Permutation
	for suit := range p {
		for other := range p {
			if a, b := s.ranks(other), s.ranks(suit); a > b || a == b && other < suit {
				p[suit]++
			}
		}
	}
	return p.Set(s), p
}
