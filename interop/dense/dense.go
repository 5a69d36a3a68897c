// Package dense solves games that are held in gorgonia tensors, and copies neither the payoffs
// nor the answers.
package dense

import (
	"context"
	"errors"
	"fmt"

	gorgonia "gorgonia.org/tensor"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/tensor"
)

// A Result is an engine.Result with float64 tensors that share its memory.
type Result struct {
	*engine.Result

	Row, Col   *gorgonia.Dense // [game, action], or [action] for one matrix
	Value, Gap *gorgonia.Dense // [game], or [1] for one matrix
}

// Solve is engine.Solve for float32 or float64 payoffs [game, row, col] or [row, col].
func Solve(ctx context.Context, games *gorgonia.Dense, opts engine.Options) (*Result, error) {
	if games != nil && games.Dtype() == gorgonia.Float32 {
		return solve[float32](ctx, games, opts)
	}
	return solve[float64](ctx, games, opts)
}

func solve[T tensor.Float](ctx context.Context, games *gorgonia.Dense, opts engine.Options) (*Result, error) {
	view, err := Tensor[T](games)
	if err != nil {
		return nil, err
	}
	r, err := engine.Solve(ctx, view, opts)
	if err != nil {
		return nil, err
	}
	shape := view.Shape()
	rows, cols := shape[len(shape)-2], shape[len(shape)-1]
	strategies := func(data []float64, actions int) *gorgonia.Dense {
		if len(shape) == 2 {
			return over(data, actions)
		}
		return over(data, shape[0], actions)
	}
	return &Result{r, strategies(r.Row, rows), strategies(r.Col, cols), over(r.Value, len(r.Value)), over(r.Gap, len(r.Gap))}, nil
}

func over(data []float64, shape ...int) *gorgonia.Dense {
	return gorgonia.New(gorgonia.WithShape(shape...), gorgonia.WithBacking(data))
}

// Tensor shares the memory of d if that is in row-major order with no gaps, and else copies it: a
// transpose, a strided slice or a column-major tensor.
func Tensor[T tensor.Float](d *gorgonia.Dense) (*tensor.Tensor[T], error) {
	switch {
	case d == nil || d.Dims() == 0 || d.Shape().TotalSize() == 0 || d.DataSize() == 0:
		return nil, errors.New("dense: the tensor is nil, empty or a scalar")
	case !d.IsNativelyAccessible():
		return nil, errors.New("dense: the tensor is not in the host's memory")
	case d.IsMasked():
		return nil, errors.New("dense: the tensor is masked")
	}
	data, ok := d.Data().([]T)
	if !ok {
		return nil, fmt.Errorf("dense: the tensor holds %v, not %T", d.Dtype(), T(0))
	}
	shape, count := d.Shape(), d.Shape().TotalSize()
	if len(data) == count && !d.RequiresIterator() && d.DataOrder().IsRowMajor() {
		return tensor.Of(data, shape...)
	}
	gathered, cells := make([]T, 0, count), d.Iterator()
	for at, err := cells.Next(); err == nil; at, err = cells.Next() {
		gathered = append(gathered, data[at])
	}
	return tensor.Of(gathered, shape...)
}
