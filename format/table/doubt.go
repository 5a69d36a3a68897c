package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// checkDoubts refuses a table that reads without error, but probably as the wrong game.
func (l *layout) checkDoubts(t *Table) error {
	labelled := l.header != nil || l.left == 1
	if l.header == nil {
		top := edge{cells: l.body[0].cells[l.left:], values: t.Payoffs[:t.Cols], others: t.Rows - 1}
		if top.looksLikeLabels(t, labelled) {
			return fmt.Errorf("line %d (%s) could be payoffs or a header of numbers: %s", l.body[0].line, top, settleLabels)
		}
	}
	if l.left == 0 {
		side := edge{cells: firstCells(l.body), others: t.Cols - 1}
		for row := range slices.Chunk(t.Payoffs, t.Cols) {
			side.values = append(side.values, row[0])
		}
		if side.looksLikeLabels(t, labelled) {
			return fmt.Errorf("the first column (%s) could be payoffs or row numbers: %s", side, settleLabels)
		}
	}
	for _, labels := range [][]string{t.RowLabels, t.ColLabels} {
		if n := len(labels); n > 2 && isSummary(labels[n-1]) {
			return fmt.Errorf("%s looks like a summary of the table, not an action: remove it, or keep it with --labels %s", quote(labels[n-1]), l.sides())
		}
	}
	return nil
}

// sides is the option that gives this layout.
func (l *layout) sides() Labels {
	switch {
	case l.header == nil:
		return RowLabels
	case l.left == 0:
		return ColumnLabels
	default:
		return BothLabels
	}
}

func isSummary(label string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "average", "avg"}, strings.ToLower(strings.TrimRight(label, ":.")))
}

// An edge is the first row or the first column of payoffs.
type edge struct {
	cells  []string
	values []float64
	others int // the number of rows or columns beside it
}

func (e edge) String() string {
	if len(e.cells) > 3 {
		return strings.Join(e.cells[:3], ", ") + ", ..."
	}
	return strings.Join(e.cells, ", ")
}

// looksLikeLabels wants rising numbers and one more sign, as "1,2,3" alone is a fair row.
func (e edge) looksLikeLabels(t *Table, otherSideLabelled bool) bool {
	n := len(e.values)
	if n < 2 || e.others == 0 {
		return false
	}
	whole, even, step := isDigits(e.cells[0]), true, e.values[1]-e.values[0]
	for i := 1; i < n; i++ {
		if !(e.values[i] > e.values[i-1]) {
			return false
		}
		whole = whole && isDigits(e.cells[i])
		even = even && math.Abs(e.values[i]-e.values[i-1]-step) <= 1e-9*step
	}
	steps, restIsSquare := even && step == 1, e.others == n
	if !whole {
		// Five numbers rise by chance once in 120 times.
		return even && n > 2 && (restIsSquare || otherSideLabelled) || restIsSquare && n >= 5
	}
	restHasFractions := slices.ContainsFunc(t.Payoffs, func(a float64) bool { return a-math.Floor(a) > 0 })
	fromZero := steps && e.values[0] == 0
	if n == 2 {
		return e.others > 1 && (fromZero || steps && (restHasFractions || otherSideLabelled && restIsSquare))
	}
	return fromZero || restIsSquare || restHasFractions || even && otherSideLabelled
}
