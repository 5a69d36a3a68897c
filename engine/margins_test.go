package engine_test

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/matrixgame/matrixgame/engine"
)

func TestMarginsOf(t *testing.T) {
	a := mat.NewDense(2, 3, []float64{4, 0, 8, -2, 2, 6})
	play := engine.Strategies{Row: []float64{0.5, 0.5}, Col: []float64{0.5, 0.25, 0.25}}
	got, err := engine.MarginsOf(t.Context(), a, play)
	want := &engine.Margins{RowGuarantee: 1, ColGuarantee: 4, RowShortfall: []float64{0, 3}, ColShortfall: []float64{0, 0, 6}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and error %v, want %+v", got, err, want)
	}
	a.Set(0, 0, math.NaN())
	if _, err := engine.MarginsOf(t.Context(), a, play); err == nil {
		t.Error("a NaN was accepted")
	}
}
