package hands

import (
	"math"

	"github.com/matrixgame/matrixgame/kernels"
)

// A packed cell has R in its high half and S in its low. Each is 16 bits of a float32 between its least
// and 2, in which range the sign and the top of the exponent never change. Rounding is dithered, so that
// changes below the last bit still count on average.
const (
	RegretFraction = 10 // bits
	SumFraction    = 11
	LeastPacked    = 0x1p-31 // of S
)

func regretOf(cell float32) float32 {
	return math.Float32frombits(math.Float32bits(cell)>>16<<(23-RegretFraction) | math.Float32bits(kernels.LeastRegret))
}

func sumOf(cell float32) float32 {
	return math.Float32frombits(math.Float32bits(cell)&0xffff<<(23-SumFraction) | math.Float32bits(LeastPacked))
}

// atLeast is max for a positive least. Integers are ordered alike, and need no care for NaN.
func atLeast(x, least float32) float32 {
	return math.Float32frombits(uint32(max(int32(math.Float32bits(x)), int32(math.Float32bits(least)))))
}

func withRegret(cell, x float32, dither uint32) float32 {
	code := (math.Float32bits(atLeast(x, kernels.LeastRegret)) + dither>>(9+RegretFraction)) >> (23 - RegretFraction)
	return math.Float32frombits(math.Float32bits(cell)&0xffff | code<<16)
}

func withSum(cell, x float32, dither uint32) float32 {
	code := (math.Float32bits(atLeast(x, LeastPacked)) + dither>>(9+SumFraction)) >> (23 - SumFraction)
	return math.Float32frombits(math.Float32bits(cell)&^0xffff | code&0xffff)
}

// Pack sets each cell to an R and an S.
func Pack(cells, regrets, sums []float32) {
	const nearest = 1 << 31
	for k, regret := range regrets {
		cells[k] = withSum(withRegret(0, regret, nearest), sums[k], nearest)
	}
}

// Unpack replaces each cell with its S, or with 0 for the least.
func Unpack(cells []float32) {
	for k, cell := range cells {
		if cells[k] = sumOf(cell); cells[k] == LeastPacked {
			cells[k] = 0
		}
	}
}
