package halpern

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/kernels/cpu/internal/simd"
)

// The numbers are eighths, with which both paths are exact.
func TestAssemblyEqualsTheLoops(t *testing.T) {
	if len(simd.Supported()) == 1 {
		t.Skip("this processor has no AVX2")
	}
	run := func(from, to int, wide bool) []float32 {
		rng, v := rand.New(rand.NewPCG(1, uint64(to))), Vectors{Wide: wide}
		for _, vector := range []*[]float32{&v.Base, &v.Change, &v.Paces, &v.Floors, &v.Origin, &v.Point, &v.Shift} {
			for range to + lanes {
				*vector = append(*vector, float32(rng.IntN(17)-8)/8)
			}
		}
		a, b := v.Climb(from, to, -0.5, 2, 0.25)
		c, d := v.Weigh(from, to, 0.75)
		v.Reflect(from, to, 0.75, 0.25, 0.5)
		return slices.Concat([]float32{a, b, c, d}, v.Change, v.Point, v.Shift)
	}
	for to := 3; to < 40; to++ {
		if got, want := run(3, to, true), run(3, to, false); !slices.Equal(got, want) {
			t.Fatalf("up to %d: got %v, want %v", to, got, want)
		}
	}
}
