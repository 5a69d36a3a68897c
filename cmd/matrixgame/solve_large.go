package main

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/internal/watch"
	"github.com/matrixgame/matrixgame/kernels"
)

// solveInput gives the input to the engine in the form that it has. Payoff is that of the first
// game, and may be called only with --report.
func (s *solveCmd) solveInput(ctx context.Context, in *input.Input, dense batchSolver, opts engine.Options) (res *engine.Result, payoff func(i, j int) float64, err error) {
	games, rows, cols := in.Shape()
	switch {
	case s.Rank != nil && (games != 1 || in.Sparse != nil || in.Factors != nil):
		return nil, nil, usageError{errors.New("--rank approximates one dense game")}
	case in.Sparse != nil:
		res, err = engine.SolveSparse(ctx, in.Sparse, opts)
		return res, in.Sparse.At, err
	case in.Factors != nil:
		res, err = engine.SolveFactored(ctx, in.Factors.U, in.Factors.V, opts)
		return res, in.Factors.At, err
	case s.Rank != nil && rows > kernels.MaxCells/cols:
		return nil, nil, fmt.Errorf("a game of %d×%d is past the limit of %d payoffs", rows, cols, kernels.MaxCells)
	case s.Rank != nil:
		a := mat.NewDense(rows, cols, kernels.Resized[float64](nil, rows*cols))
		if err = in.Read(a.RawMatrix().Data); err == nil {
			res, err = engine.SolveLowRank(ctx, a, *s.Rank, opts)
		}
		return res, a.At, err
	}
	source, first := engine.Source(in), &watch.FirstKeeper{Source: in}
	if s.Report != "" {
		source = first
	}
	res, err = dense(ctx, source, opts)
	return res, func(i, j int) float64 { return first.Payoffs[i*cols+j] }, err
}
