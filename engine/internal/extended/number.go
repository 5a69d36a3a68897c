package extended

import "math"

// A number is the unevaluated sum of two float64 values, which carries 106 bits. The
// conversions below keep the compiler from fusing a product whose rounding matters.
type number struct{ high, low float64 }

// sum is a + b, exactly.
func sum(a, b float64) number {
	s := a + b
	fromB := s - a
	return number{s, (a - (s - fromB)) + (b - fromB)}
}

func (a number) plus(b number) number {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+(a.low+b.low))
}

func (a number) negated() number { return number{-a.high, -a.low} }

func (a number) times(b number) number {
	p := float64(a.high * b.high)
	return number{p, math.FMA(a.high, b.high, -p) + (a.high*b.low + a.low*b.high)}
}

// inverse takes one Newton step from the float64 reciprocal.
func (a number) inverse() number {
	guess := number{high: 1 / a.high}
	return guess.plus(guess.times(number{high: 1}.plus(a.times(guess).negated())))
}
