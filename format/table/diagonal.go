package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// opposites returns the column that has each row's label, in any letter case, or nil unless
// both sides have the same labels.
func opposites(rows, cols []string) []int {
	if len(rows) != len(cols) || len(rows) < 2 {
		return nil
	}
	for _, fold := range []func(string) string{norm.NFC.String, strings.ToLower} {
		columns := make(map[string]int, len(cols))
		for j, label := range cols {
			columns[fold(label)] = j
		}
		var found []int
		for _, label := range rows {
			if j, ok := columns[fold(label)]; ok {
				found = append(found, j)
				delete(columns, fold(label))
			}
		}
		if len(found) == len(rows) {
			return found
		}
	}
	return nil
}

// isBlank is true of the ways in which people and programs leave a cell without a payoff.
func isBlank(cell string) bool {
	return strings.Trim(cell, "-–—−") == "" || slices.Contains([]string{"x", "×", "*", ".", "/", `\`, "na", "n/a", "#n/a", "null", "none"}, strings.ToLower(cell))
}

// diagonalAdvice explains a hole where an option meets itself.
func (p *payoffs) diagonalAdvice(i, j int) string {
	if i < len(p.RowLabels) && j >= 0 && j < len(p.ColLabels) && p.RowLabels[i] == p.ColLabels[j] && opposites(p.RowLabels, p.ColLabels) == nil {
		return "; a blank diagonal is filled in only if both sides have all the same labels"
	}
	return ""
}

// fillDiagonal gives an option half the constant against itself, as the two players are then alike.
func (p *payoffs) fillDiagonal(diagonal []int, blanks []cell) error {
	at := func(i, k int) float64 { return p.Payoffs[i*p.Cols+diagonal[k]] } // option i against option k
	sum, blank := at(0, 1)+at(1, 0), make([]bool, p.Rows)
	for _, c := range blanks {
		blank[c.i] = true
	}
	rounding, about := 0.0, ""
	for _, whole := range []float64{1, 100} { // chances, each rounded on its own
		if unit := p.lastDigit(); unit <= whole/100 && math.Abs(sum-whole) < 1.5*unit {
			sum, rounding = whole, 1.5*unit
		}
	}
	for i := range p.Rows {
		for k := i; k < p.Rows; k++ {
			here := at(i, k) + at(k, i)
			slack := 1e-9 * max(math.Abs(at(i, k)), math.Abs(at(k, i)), math.Abs(at(0, 1)), math.Abs(at(1, 0)))
			if i == k && blank[i] || math.Abs(here-sum) <= slack {
				continue
			} else if math.Abs(here-sum) < rounding {
				about = ", to within their last digit"
				continue
			}
			return fmt.Errorf("%s has no payoff, and a diagonal is filled in only if opposite cells have a constant sum: %s and %s have %s, but %s and %s have %s; write it out",
				p.name(blanks[0].i, blanks[0].j), quote(p.RowLabels[0]), quote(p.RowLabels[1]), p.format(at(0, 1)+at(1, 0)), quote(p.RowLabels[i]), quote(p.RowLabels[k]), p.format(here))
		}
	}
	p.Diagonal = new(sum / 2)
	for _, c := range blanks {
		p.Payoffs[c.i*p.Cols+c.j] = sum / 2
	}
	p.note("the blank diagonal is taken as %s, since opposite cells sum to %s%s", p.format(sum/2), p.format(sum), about)
	return nil
}

// lastDigit is the largest power of ten, up to 1, of which all payoffs are multiples, or 0 if that is below a millionth.
func (p *payoffs) lastDigit() float64 {
	for scale := 1.0; scale <= 1e6; scale *= 10 {
		if !slices.ContainsFunc(p.Payoffs, func(a float64) bool { return math.Abs(a*scale-math.Round(a*scale)) > 1e-6 }) {
			return 1 / scale
		}
	}
	return 0
}

func (p *payoffs) format(payoff float64) string {
	if p.Percent {
		return fmt.Sprintf("%.12g%%", 100*payoff)
	}
	return fmt.Sprintf("%.12g", payoff)
}
