package large

import (
	"context"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu"
)

// Factor approximates a dense matrix, less its offset and times scale, as U·Vᵀ. Two factors keep
// the means of the rows and columns. The others are a randomised SVD of what those leave, of the
// given rank, which must be below both sides.
func Factor(ctx context.Context, host *cpu.Device, m kernels.Payoffs, scale float64, rank int) (u, v kernels.Payoffs, err error) {
	const (
		oversampling = 8
		passes       = 6 // over the matrix
	)
	a := blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Cols, Data: m.Values}
	width := min(rank+oversampling, m.Rows, m.Cols)
	padded := (width + cpu.ProductLanes - 1) / cpu.ProductLanes * cpu.ProductLanes
	bases := [2]blas64.General{newGeneral(m.Rows, padded), newGeneral(m.Cols, padded)}
	used := func(player int) blas64.General {
		b := bases[player]
		b.Cols = width
		return b
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for k := range bases[1].Data {
		bases[1].Data[k] = rng.NormFloat64()
	}
	for pass := range passes {
		if err := ctx.Err(); err != nil {
			return u, v, err
		}
		player := pass % 2
		if pass > 0 {
			orthonormalise(used(1 - player))
		}
		centre(bases[1-player])
		clear(bases[player].Data)
		host.AddProduct(bases[player], []blas.Transpose{blas.NoTrans, blas.Trans}[player], a, bases[1-player])
		floats.Scale(scale, bases[player].Data)
		centre(bases[player])
	}
	// The centred matrix is now nearly Q·Bᵀ, and the SVD of B picks the best of its directions.
	var q, b, right mat.Dense
	q.SetRawMatrix(used(0))
	b.SetRawMatrix(used(1))
	var svd mat.SVD
	if !svd.Factorize(&b, mat.SVDThinV) {
		return u, v, errors.New("the singular value decomposition did not converge")
	}
	svd.VTo(&right)

	means := newCandidate([2]int{m.Rows, m.Cols})
	floats.AddConst(1/float64(m.Rows), means.Play[0])
	floats.AddConst(1/float64(m.Cols), means.Play[1])
	operator, err := host.NewOperator(m)
	if err != nil {
		return u, v, err
	}
	if err := operator.Multiply(means.Play[0], means.Play[1], means.Gains[0], means.Gains[1]); err != nil {
		return u, v, err
	}
	floats.AddConst(-means.outcome(), means.Gains[1])
	var factors [2]kernels.Payoffs
	for player, basis := range []*mat.Dense{&q, &b} {
		rows := bases[player].Rows
		f := mat.NewDense(rows, rank+2, nil)
		f.Slice(0, rows, 0, rank).(*mat.Dense).Mul(basis, right.Slice(0, width, 0, rank))
		for i, mean := range means.Gains[player] {
			f.Set(i, rank+player, mean*scale)
			f.Set(i, rank+1-player, 1)
		}
		factors[player] = kernels.Payoffs{Rows: rows, Cols: rank + 2, Values: f.RawMatrix().Data}
	}
	return factors[0], factors[1], operator.Free()
}

// centre takes each column's mean off it.
func centre(m blas64.General) {
	sums := make([]float64, m.Cols)
	for i := range m.Rows {
		floats.Add(sums, m.Data[i*m.Stride:][:m.Cols])
	}
	for i := range m.Rows {
		floats.AddScaled(m.Data[i*m.Stride:][:m.Cols], -1/float64(m.Rows), sums)
	}
}

func orthonormalise(m blas64.General) {
	tau, work := make([]float64, m.Cols), make([]float64, 64*m.Cols)
	lapack64.Geqrf(m, tau, work, len(work))
	lapack64.Orgqr(m, tau, work, len(work))
}
