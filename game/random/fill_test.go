package random

import (
	"slices"
	"testing"
)

func TestWideFillEqualsThePlainOne(t *testing.T) {
	for cells := 1; cells < 70; cells++ {
		got, want := make([]float64, 3*cells+1), make([]float64, 3*cells+1)
		if !fillWide(got[:3*cells], cells, 7, 5) {
			t.Skip("this processor has no AVX-512")
		}
		if fill(want[:3*cells], cells, 7, 5); !slices.Equal(got, want) {
			t.Fatalf("games of %d payoffs differ", cells)
		}
	}
}
