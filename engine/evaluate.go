package engine

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/matrixgame/matrixgame/internal/parallel"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/tensor"
)

// An Evaluation judges a pair of strategies x and y. All payoffs are the row player's. In a
// game or strategy with a NaN they are NaN, and the actions are -1.
type Evaluation struct {
	Payoff   float64  // xᵀAy
	Row, Col Response // the row player's best answer to y, and the column player's to x
	Gap      float64  // Row.Payoff − Col.Payoff
}

// A Response is the first of the best pure answers to a strategy.
type Response struct {
	Action int
	Payoff float64
}

// Evaluate gives the expected payoff and both best responses in each game of a tensor. It
// runs on all of the host's cores.
func Evaluate[T tensor.Float](ctx context.Context, games *tensor.Tensor[T], play Strategies) ([]Evaluation, error) {
	view, err := games.Games()
	if err != nil {
		return nil, err
	}
	rows, cols := view.Rows, view.Cols
	if err := checkShape(view.Count, rows, cols); err != nil {
		return nil, err
	}
	if err := play.check(view); err != nil {
		return nil, err
	}
	if view.Host == nil { // one transfer, not one a game
		data, err := games.Values()
		if err != nil {
			return nil, err
		}
		view = kernels.GamesOf(data, rows, cols)
	}
	all := make([]Evaluation, view.Count)
	err = parallel.For(ctx, parallel.Threads(0), view.Count, max(1, (1<<16)/view.Cells()), func(_, from, to int) error {
		a, ay, xa := make([]float64, rows*cols), make([]float64, rows), make([]float64, cols)
		for k := from; k < to; k++ {
			if err := view.Read(a, k); err != nil {
				return err
			}
			all[k] = evaluate(a, play.Row[k*rows:][:rows], play.Col[k*cols:][:cols], ay, xa)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// EvaluateMatrix is Evaluate for one game.
func EvaluateMatrix(ctx context.Context, a mat.Matrix, play Strategies) (Evaluation, error) {
	game, err := tensorOf(a)
	if err != nil {
		return Evaluation{}, err
	}
	all, err := Evaluate(ctx, game, play)
	if err != nil {
		return Evaluation{}, err
	}
	return all[0], nil
}

// evaluate overwrites a, ay and xa.
func evaluate(a, x, y, ay, xa []float64) Evaluation {
	offset := floats.Min(a)/2 + floats.Max(a)/2
	floats.AddConst(-offset, a)
	shifted := blas64.General{Rows: len(x), Cols: len(y), Stride: len(y), Data: a}
	vector := func(v []float64) blas64.Vector { return blas64.Vector{N: len(v), Inc: 1, Data: v} }
	blas64.Gemv(blas.NoTrans, 1, shifted, vector(y), 0, vector(ay))
	blas64.Gemv(blas.Trans, 1, shifted, vector(x), 0, vector(xa))
	payoff := offset + floats.Dot(x, ay)
	if math.IsNaN(payoff) {
		return Evaluation{payoff, Response{-1, payoff}, Response{-1, payoff}, payoff}
	}
	i, j := floats.MaxIdx(ay), floats.MinIdx(xa)
	return Evaluation{payoff, Response{i, offset + ay[i]}, Response{j, offset + xa[j]}, max(0, ay[i]-xa[j])}
}
