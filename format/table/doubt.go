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
		top.at = func(line, k int) float64 { return t.Payoffs[line*t.Cols+k] }
		if top.looksLikeLabels(t, labelled) {
			return fmt.Errorf("line %d (%s) could be payoffs or a header of numbers: %s", l.body[0].line, top, settleLabels)
		}
	}
	if l.left == 0 || l.turned {
		side := edge{cells: cellsAt(l.body, l.left), others: t.Cols - 1}
		side.at = func(line, k int) float64 { return t.Payoffs[k*t.Cols+line] }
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
	for side, labels := range [][]string{t.RowLabels, t.ColLabels} {
		strides := [2]int{t.Cols, 1}
		at := func(k, other int) float64 { return t.Payoffs[k*strides[side]+other*strides[1-side]] }
		if l.isWorkbook() && (t.RowLabels == nil || t.ColLabels == nil) && len(labels) > 0 && isDate(labels[0]) {
			return fmt.Errorf("the date %s could be a label, or a payoff such as 1/2 that the spreadsheet took for a date: correct it, or give --labels %s", labels[0], l.sides())
		}
		if n := len(labels); n > 2 && (isSummary(labels[n-1]) || endsInExtremes(labels, len(t.Payoffs)/n, at)) {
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
func isCorner(label string) bool {
	return strings.ContainsAny(label, `\↓→`) ||
		slices.Contains([]string{"strategy", "strategies", "action", "option", "row", "player", "name", "label", "payoff", "payoffs", "vs", "price", "year"}, heading(label))
}

func isSummary(label string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "average", "avg", "mean", "overall"}, heading(label))
}

// endsInExtremes is true of the row minima and column maxima that textbooks write beside a game.
func endsInExtremes(labels []string, others int, at func(k, other int) float64) bool {
	last := len(labels) - 1
	name, rest := strings.ToLower(labels[last]), make([]float64, last)
	if !strings.Contains(name, "min") && !strings.Contains(name, "max") {
		return false
	}
	least, most := true, true
	for other := range others {
		for k := range rest {
			rest[k] = at(k, other)
		}
		least, most = least && at(last, other) == slices.Min(rest), most && at(last, other) == slices.Max(rest)
	}
	return least || most
}

// An edge is the first row or the first column of payoffs.
type edge struct {
	cells  []string
	values []float64
	others int                       // the number of rows or columns beside it
	at     func(line, k int) float64 // the edge is line 0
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

// standsOut reports whether the edge has distinct whole numbers, each larger than any other payoff.
func (e edge) standsOut(t *Table) bool {
	least, large := slices.Min(e.values), 0
	for _, a := range t.Payoffs {
		if math.Abs(a) >= least {
			large++
		}
	}
	return large == len(e.values) && distinct(e.cells) == large && isDigits(strings.Join(e.cells, ""))
}

// aloneIn says whether no other line has a step like the edge's at every place.
func (e edge) aloneIn(like func(step float64) bool) bool {
	for line := 1; line <= e.others; line++ {
		k := 1
		for k < len(e.values) && like(e.at(line, k)-e.at(line, k-1)) {
			k++
		}
		if k == len(e.values) {
			return false
		}
	}
	return true
}

// isOnlyWhole reports whether the edge has distinct whole numbers above 0, and no other payoff is whole.
func (e edge) isOnlyWhole(t *Table) bool {
	whole := 0
	for _, a := range t.Payoffs {
		if a == math.Floor(a) {
			whole++
		}
	}
	return whole == len(e.values) && isDigits(strings.Join(e.cells, "")) && slices.Min(e.values) > 0 && distinct(e.cells) == whole
}

// looksLikeLabels wants numbers that rise, or fall evenly, and one more sign, as "1,2,3" alone is a
// fair row. Numbers in any order will do if they stand out.
func (e edge) looksLikeLabels(t *Table, otherSideLabelled bool) bool {
	n := len(e.values)
	if n < 2 || e.others == 0 {
		return false
	}
	if e.others > 1 && (otherSideLabelled || e.others == n && n > 2) && e.standsOut(t) || e.others > 1 && n > 2 && e.isOnlyWhole(t) {
		return true
	}
	whole, rising, even, step := isDigits(e.cells[0]), true, true, e.values[1]-e.values[0]
	for i := 1; i < n; i++ {
		whole, rising = whole && isDigits(e.cells[i]), rising && e.values[i] > e.values[i-1]
		even = even && math.Abs(e.values[i]-e.values[i-1]-step) <= 1e-9*math.Abs(step)
	}
	if !rising && !(even && step < 0 && n > 2 && e.values[n-1] > 0) {
		return false
	}
	// By chance, four digits go in even steps once in 400 times, and seven numbers rise once in 5,000.
	if e.others > 1 && (even && n >= 4 || n >= 7) && e.aloneIn(func(other float64) bool { return other*step >= 0 }) {
		return true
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
	return fromZero || restIsSquare || restHasFractions || e.dwarfs(t) || otherSideLabelled && (even || n > 3) ||
		even && math.Abs(step) >= 5 && e.standsOut(t)
}
