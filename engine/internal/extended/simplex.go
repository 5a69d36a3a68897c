// Package extended is the careful simplex method behind every fast one. Twice the precision
// of float64 leaves room both to absorb drift and to break all ties with a perturbation that
// is too small to show in the answer.
package extended

import (
	"context"
	"math"
	"slices"

	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/kernels"
)

const (
	perturbation = 1e-19
	slack        = 1e-24
	least        = 1e-20 // pivot or cost
)

// A tableau is the condensed tableau of the program that package kernels states, with the
// right-hand side as its last column and the costs as its last row.
type tableau struct {
	rows, cols  int
	cells       []number // [rows+1, cols+1]
	basic, free []int    // variables: j for column j, and cols+i for row i
	norms       []float64
}

// Solve writes an equilibrium of the finite payoffs a [len(x), len(y)] into x and y.
func Solve(ctx context.Context, a, x, y []float64) error {
	low, high := slices.Min(a), slices.Max(a)
	unit, cols := kernels.Unit(low, high), len(y)
	low, high = low*unit, high*unit
	scale := number{high: 1}
	if high > low {
		scale.high = 1 / (high - low)
	}
	payoff := func(i, j int) number { return sum(a[i*cols+j]*unit, -low) }
	if len(x) > len(y) {
		x, y = y, x
		payoff = func(i, j int) number { return sum(high, -a[j*cols+i]*unit) }
	}
	t := newTableau(len(x), len(y), func(i, j int) number {
		return payoff(i, j).times(scale).plus(number{high: kernels.Shift})
	})
	// Without ties the method cannot cycle. The budget only rules out a hang.
	for range 100 * kernels.PivotBudget(t.rows, t.cols) {
		if err := ctx.Err(); err != nil {
			return err
		}
		i, j := t.choose()
		if i < 0 {
			break
		}
		t.pivot(i, j)
	}
	t.extract(x, y)
	return nil
}

func newTableau(rows, cols int, entry func(i, j int) number) *tableau {
	t := &tableau{
		rows: rows, cols: cols, cells: make([]number, (rows+1)*(cols+1)),
		basic: make([]int, rows), free: make([]int, cols), norms: make([]float64, cols),
	}
	for i := range rows {
		for j := range cols {
			t.row(i)[j] = entry(i, j)
		}
		// Square roots of distinct numbers leave no small integer relation to tie on.
		_, noise := math.Modf(math.Sqrt(math.Pi * float64(i+1)))
		t.row(i)[cols], t.basic[i] = number{1, perturbation * (1 + noise)}, cols+i
	}
	for j := range cols {
		t.row(rows)[j], t.free[j] = number{high: 1}, j
	}
	return t
}

func (t *tableau) row(i int) []number { return t.cells[i*(t.cols+1):][:t.cols+1] }

// choose returns the next pivot, or a row of -1 at the optimum.
func (t *tableau) choose() (row, col int) {
	clear(t.norms)
	for i := range t.rows {
		for j, x := range t.row(i)[:t.cols] {
			t.norms[j] += x.high * x.high
		}
	}
	best := 0.0
	for j, cost := range t.row(t.rows)[:t.cols] {
		if score := cost.high * cost.high / (1 + t.norms[j]); cost.high > least && score > best {
			best, col = score, j
		}
	}
	if row = -1; best == 0 {
		return row, col
	}
	var shortest number
	for i := range t.rows {
		if entry := t.row(i)[col]; entry.high > least {
			step := t.row(i)[t.cols].plus(number{high: slack}).times(entry.inverse())
			if row < 0 || step.plus(shortest.negated()).high < 0 {
				row, shortest = i, step
			}
		}
	}
	return row, col
}

func (t *tableau) pivot(row, col int) {
	t.basic[row], t.free[col] = t.free[col], t.basic[row]
	scaled := t.row(row)
	inverse := scaled[col].inverse()
	scaled[col] = number{high: 1}
	for j, x := range scaled {
		scaled[j] = x.times(inverse).plus(number{})
	}
	for i := range t.rows + 1 {
		if i == row {
			continue
		}
		cells := t.row(i)
		factor := cells[col].negated()
		cells[col] = number{}
		for j, x := range scaled {
			cells[j] = cells[j].plus(factor.times(x))
		}
		if i < t.rows && cells[t.cols].high < 0 {
			cells[t.cols] = number{}
		}
	}
}

func (t *tableau) extract(x, y []float64) {
	clear(x)
	clear(y)
	for i, variable := range t.basic {
		if variable < t.cols {
			y[variable] = t.row(i)[t.cols].high
		}
	}
	for j, variable := range t.free {
		if variable >= t.cols {
			x[variable-t.cols] = -t.row(t.rows)[j].high
		}
	}
	for _, strategy := range [][]float64{x, y} {
		for i, weight := range strategy {
			if weight < 100*perturbation {
				strategy[i] = 0
			}
		}
		tree.Normalise(strategy)
	}
}
