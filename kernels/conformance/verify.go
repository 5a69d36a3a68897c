package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/matrixgame/matrixgame/kernels"
)

// Verify checks one game's answer against its payoffs, with no code of any device: that the
// strategies are distributions, and that the value, gap and status are true.
func Verify(a []float64, answer kernels.Solutions, tol kernels.Tolerance) error {
	for _, strategy := range [][]float64{answer.Row, answer.Col} {
		total := 0.0
		for _, p := range strategy {
			total += p
		}
		if !(slices.Min(strategy) >= 0 && math.Abs(total-1) <= 1e-12) {
			return fmt.Errorf("a strategy adds up to %v, and its least probability is %v", total, slices.Min(strategy))
		}
	}
	// Everything is in units of the largest payoff, rounded to a power of two.
	_, exponent := math.Frexp(max(slices.Max(a), -slices.Min(a)))
	scaled := func(x float64) float64 { return math.Ldexp(x, -exponent) }
	offset := scaled(slices.Min(a))
	spread := scaled(slices.Max(a)) - offset
	ay, xa := make([]float64, answer.Rows), make([]float64, answer.Cols)
	for k, payoff := range a {
		i, j, shifted := k/answer.Cols, k%answer.Cols, scaled(payoff)-offset
		ay[i] += shifted * answer.Col[j]
		xa[j] += shifted * answer.Row[i]
	}
	low, high := slices.Min(xa), slices.Max(ay)
	rounding := 1e-12*spread + scaled(math.SmallestNonzeroFloat64)
	limit := min(tol.Share*spread, scaled(tol.Absolute))
	overflows := math.IsInf(math.Ldexp(high-low, exponent), 1) && math.IsInf(answer.Gap[0], 1)
	switch status := answer.Status[0]; {
	case !(math.Abs(scaled(answer.Gap[0])-(high-low)) <= rounding) && !overflows:
		return fmt.Errorf("the gap is %v, not %v", math.Ldexp(high-low, exponent), answer.Gap[0])
	case !(math.Abs(scaled(answer.Value[0])-offset-(low+high)/2) <= rounding+0x1p-52):
		return fmt.Errorf("the value is %v, not %v", math.Ldexp(offset+(low+high)/2, exponent), answer.Value[0])
	case status == kernels.Solved && high-low <= limit+rounding, status == kernels.Missed && high-low > limit-rounding:
		return nil
	default:
		return fmt.Errorf("the status is %d with a gap of %.3g of the range", status, (high-low)/spread)
	}
}

// verifyAll returns the number of games that are not Solved. A risky method may leave such a
// game with no strategies at all.
func verifyAll(b batch, out kernels.Solutions, tol kernels.Tolerance, risky bool) (missed int, err error) {
	for k, status := range out.Status {
		if status == kernels.Missed {
			if missed++; risky {
				continue
			}
		}
		if err := Verify(b.game(k), out.Slice(k, k+1), tol); err != nil {
			return 0, fmt.Errorf("game %d: %w", k, err)
		}
	}
	return missed, nil
}

// near fails on NaN.
func near(what string, got, want []float64, within float64) error {
	for k := range want {
		if !(math.Abs(got[k]-want[k]) <= within*max(1, math.Abs(want[k]))) {
			return fmt.Errorf("%s %d is %v, but the reference has %v", what, k, got[k], want[k])
		}
	}
	return nil
}

// same requires equal bits.
func same(got, want kernels.Solutions) error {
	return errors.Join(
		near("row probability", got.Row, want.Row, 0), near("column probability", got.Col, want.Col, 0),
		near("value", got.Value, want.Value, 0), near("gap", got.Gap, want.Gap, 0),
	)
}
