//go:build cgo

package main

import (
	"context"
	"fmt"
	"math"

	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/tensor"
)

// checkPair refuses the column player's payoffs b unless they are absent, or have a constant sum with a.
func checkPair(ctx context.Context, a, b dense) error {
	switch {
	case b == dense{}:
		return nil
	case a.games != b.games || a.rows != b.rows || a.cols != b.cols:
		return fmt.Errorf("in the pair, A is %d games of %d×%d, but B is %d of %d×%d", a.games, a.rows, a.cols, b.games, b.rows, b.cols)
	case a.single() && b.single():
		return checkSums[float32, float32](ctx, a, b)
	case a.single():
		return checkSums[float32, float64](ctx, a, b)
	case b.single():
		return checkSums[float64, float32](ctx, a, b)
	}
	return checkSums[float64, float64](ctx, a, b)
}

func checkSums[A, B tensor.Float](ctx context.Context, a, b dense) error {
	first, second, cells := elementsOf[A](a), elementsOf[B](b), a.rows*a.cols
	for game := range a.games {
		s := newSums()
		for k := game * cells; k < (game+1)*cells; k++ {
			if k%(1<<16) == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			s.include(float64(first[k]), float64(second[k]))
		}
		if err := s.check(a.single() || b.single()); err != nil && a.games > 1 {
			return fmt.Errorf("game %d: %w", game, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func checkSparsePair(a *tensor.Sparse, other sparse) error {
	b, err := other.matrix()
	if err != nil {
		return fmt.Errorf("the pair's B: %w", err)
	}
	rows, cols := a.Dims()
	if other.rows != rows || other.cols != cols {
		return fmt.Errorf("in the pair, A is %d×%d, but B is %d×%d", rows, cols, other.rows, other.cols)
	}
	s := newSums()
	for i := range rows {
		inA, _ := a.Payoffs().Row(i)
		inB, _ := b.Payoffs().Row(i)
		blank := 0 // the first column that neither lists
		for len(inA)+len(inB) > 0 {
			j := min(head(inA), head(inB))
			s.include(a.At(i, j), b.At(i, j))
			if inA, inB = past(inA, j), past(inB, j); j == blank {
				blank++
			}
		}
		if blank < cols {
			s.include(0, 0)
		}
	}
	return s.check(false)
}

func head(columns []int32) int {
	if len(columns) == 0 {
		return math.MaxInt
	}
	return int(columns[0])
}

func past(columns []int32, j int) []int32 {
	if head(columns) == j {
		return columns[1:]
	}
	return columns
}

// sums are the extremes of the row player's payoffs, and of their sums with the column player's.
type sums struct{ low, high, lowSum, highSum float64 }

func newSums() sums { return sums{math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)} }

// include leaves an a that is not finite for the solver to report.
func (s *sums) include(a, b float64) {
	if sum := a + b; !(a >= s.low && a <= s.high && sum >= s.lowSum && sum <= s.highSum) && a-a == 0 {
		*s = sums{min(s.low, a), max(s.high, a), min(s.lowSum, sum), max(s.highSum, sum)}
	}
}

// check allows for the rounding of float32 if either player's payoffs were stored in it.
func (s sums) check(single bool) error {
	low, high := []float64{s.low, s.lowSum - s.high}, []float64{s.high, s.highSum - s.low}
	bounds, spread := tree.Bounds{Low: low, High: high, LowSum: s.lowSum, HighSum: s.highSum}, s.highSum-s.lowSum
	rounded := single && spread <= 0x1p-22*max(-low[0], -low[1], high[0], high[1])
	if s.low > s.high || spread <= math.MaxFloat64 && (bounds.Solvable() || rounded) {
		return nil
	}
	return fmt.Errorf("the pair (A, B) is not constant-sum: A + B runs from %v to %v", s.lowSum, s.highSum)
}
