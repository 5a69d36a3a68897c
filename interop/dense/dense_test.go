package dense_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"

	"gorgonia.org/tensor"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/interop/dense"
)

func of(backing any, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(backing))
}

func ExampleSolve() {
	game := tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float64{3, -1, -2, 1}))
	result, err := dense.Solve(context.Background(), game, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %.3f %.3f\n", result.Row.Data(), result.Col.Data(), result.Value.Float64s())
	// Output: [0.429 0.571] [0.286 0.714] [0.143]
}

func TestNothingIsCopied(t *testing.T) {
	payoffs := []float32{1, 2, 3, 4, 5, 6, 9, 8, 7, 0, 0, 0}
	view, err := dense.Tensor[float32](of(payoffs, 2, 2, 3))
	if err != nil || &view.Data()[0] != &payoffs[0] {
		t.Fatalf("the payoffs were copied: %v", err)
	}
	r, err := dense.Solve(t.Context(), of(payoffs, 2, 2, 3), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for d, own := range map[*tensor.Dense][]float64{r.Row: r.Result.Row, r.Col: r.Result.Col, r.Value: r.Result.Value, r.Gap: r.Result.Gap} {
		if &d.Float64s()[0] != &own[0] {
			t.Errorf("%v was copied", d)
		}
	}
	if !r.Col.Shape().Eq(tensor.Shape{2, 3}) || !slices.Equal(r.Value.Float64s(), []float64{4, 7}) {
		t.Errorf("the strategies are %v and the values %v", r.Col, r.Value)
	}
}

func TestViewsAreReadInTheirOwnOrder(t *testing.T) {
	fresh := func() *tensor.Dense { return of([]float64{0, 1, 2, 3, 4, 5}, 2, 3) }
	turned := fresh()
	if err := turned.T(); err != nil {
		t.Fatal(err)
	}
	sliced, err := fresh().Slice(nil, tensor.S(1, 3))
	if err != nil {
		t.Fatal(err)
	}
	fortran := tensor.New(tensor.WithShape(2, 3), tensor.AsFortran([]float64{0, 1, 2, 3, 4, 5}))
	for _, d := range []*tensor.Dense{turned, sliced.(*tensor.Dense), fortran, of([]float64{7}, 1, 1), of([]float64{7, 8}, 2, 1)} {
		view, err := dense.Tensor[float64](d)
		if err != nil {
			t.Fatal(err)
		}
		for k, got := range view.Data() {
			if want, err := d.At(k/d.Shape()[1], k%d.Shape()[1]); got != want {
				t.Errorf("cell %d of %v is %v, not %v (%v)", k, d.Shape(), got, want, err)
			}
		}
		if r, err := dense.Solve(t.Context(), d, engine.Options{}); err != nil || r.Status[0] != engine.Solved {
			t.Errorf("%v: %v", d.Shape(), err)
		}
	}
}

func TestBadTensorsAreRefused(t *testing.T) {
	for name, d := range map[string]*tensor.Dense{
		"nil": nil, "zero": {}, "integers": of([]int{1, 2, 3, 4}, 2, 2), "vector": of([]float64{1, 2}, 2),
		"scalar": tensor.New(tensor.FromScalar(1.0)), "four axes": of([]float64{1, 2}, 1, 1, 1, 2),
		"masked": tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float64{1, 2}, []bool{true, false})),
	} {
		if _, err := dense.Solve(t.Context(), d, engine.Options{}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
