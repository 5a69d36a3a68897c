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
	if l.left == 0 || l.turned {
		side := edge{cells: cellsAt(l.body, l.left), others: t.Cols - 1}
		for row := range slices.Chunk(t.Payoffs, t.Cols) {
			side.values = append(side.values, row[0])
		}
		if side.looksLikeLabels(t, l.header != nil) {
			return fmt.Errorf("the first column (%s) could be payoffs or row numbers: %s", side, settleLabels)
		}
	}
	if l.header == nil && l.left == 1 && len(l.body) > 1 && isCorner(t.RowLabels[0]) {
		return fmt.Errorf("line %d starts with %s, and could be payoffs or a header of numbers: %s", l.body[0].line, quote(t.RowLabels[0]), settleLabels)
	}
	for _, labels := range [][]string{t.RowLabels, t.ColLabels} {
		if l.isWorkbook() && (t.RowLabels == nil || t.ColLabels == nil) && len(labels) > 0 && isDate(labels[0]) {
			return fmt.Errorf("the date %s could be a label, or a payoff such as 1/2 that the spreadsheet took for a date: correct it, or give --labels %s", labels[0], l.sides())
		}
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

// isCorner is true of a label that names both sides, as in "me \\ you".
func isCorner(label string) bool { return strings.ContainsAny(label, `\↓→`) }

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

// dwarfs reports whether the edge is on another scale than all other payoffs, as years are.
func (e edge) dwarfs(t *Table) bool {
	large := 0
	for _, a := range t.Payoffs {
		if 10*math.Abs(a) > e.values[0] {
			large++
		}
	}
	return e.values[0] >= 100 && large == len(e.values)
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
		return e.others > 1 && (fromZero || e.dwarfs(t) || steps && restHasFractions || otherSideLabelled && restIsSquare)
	}
	return fromZero || restIsSquare || restHasFractions || e.dwarfs(t) || otherSideLabelled && (even || n > 3)
}
