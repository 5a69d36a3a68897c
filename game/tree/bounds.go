package tree

import "slices"

// Bounds are the extremes of the payoffs seen so far.
type Bounds struct {
	Low     []float64 `json:"low"` // [player]
	High    []float64 `json:"high"`
	LowSum  float64   `json:"low_sum"` // of all players' payoffs together
	HighSum float64   `json:"high_sum"`
}

// Include widens the bounds to hold the payoffs of one ending.
func (b *Bounds) Include(payoffs []float64) {
	sum := 0.0
	for _, payoff := range payoffs {
		sum += payoff
	}
	if b.Low == nil {
		*b = Bounds{slices.Clone(payoffs), slices.Clone(payoffs), sum, sum}
	}
	for p, payoff := range payoffs {
		widen(&b.Low[p], &b.High[p], payoff)
	}
	widen(&b.LowSum, &b.HighSum, sum)
}

// Merge widens the bounds to hold others.
func (b *Bounds) Merge(other Bounds) {
	if b.Low == nil {
		*b = Bounds{slices.Clone(other.Low), slices.Clone(other.High), other.LowSum, other.HighSum}
	}
	for p := range other.Low {
		b.Low[p], b.High[p] = min(b.Low[p], other.Low[p]), max(b.High[p], other.High[p])
		b.LowSum, b.HighSum = min(b.LowSum, other.LowSum), max(b.HighSum, other.HighSum)
	}
}

func widen(low, high *float64, x float64) {
	if x < *low {
		*low = x
	} else if x > *high {
		*high = x
	}
}

// Range is the widest spread of any player's payoffs.
func (b Bounds) Range() float64 {
	widest := 0.0
	for p, low := range b.Low {
		widest = max(widest, b.High[p]-low)
	}
	return widest
}

// Solvable says whether minimising regret is sure to lead to a Nash equilibrium: there is one
// player, or there are two whose payoffs have a constant sum, up to rounding.
func (b Bounds) Solvable() bool {
	if len(b.Low) != 2 {
		return len(b.Low) == 1
	}
	size := max(-b.Low[0], -b.Low[1], b.High[0], b.High[1])
	return b.HighSum-b.LowSum <= 1e-12*b.Range()+1e-15*size
}
