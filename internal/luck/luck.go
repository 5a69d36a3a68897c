// Package luck has the random numbers of one sampled history.
package luck

import "math/rand/v2"

// Luck is copied where a learner's actions branch. Each then meets the same numbers, and so the same
// cards, which takes noise out of their differences. Chance has its own, which no player's move shifts.
type Luck struct{ chance, players rand.PCG }

// New returns the luck of the traversal with a number, from 1.
func New(seed uint64, traversal int) (l Luck) {
	l.players.Seed(seed, uint64(traversal)*0x9e3779b97f4a7c15)
	l.chance.Seed(l.players.Uint64(), l.players.Uint64())
	return l
}

// Chance returns a number from [0, 1) for a move of chance.
func (l *Luck) Chance() float64 { return uniform(l.chance.Uint64()) }

// Player returns one for a move of a player.
func (l *Luck) Player() float64 { return uniform(l.players.Uint64()) }

func uniform(bits uint64) float64 { return float64(int64(bits>>11)) * 0x1p-53 }
