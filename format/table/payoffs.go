package table

import (
	"fmt"
	"math"
	"strings"
)

// payoffs fills a Table that has its shape and labels, from the cells of a wide or a long form.
type payoffs struct {
	*grid
	*Table
	at     func(i, j int) (r *record, cell int) // r is nil if a long form has no line for it
	advise func(i, j int) string                // may be nil
}

// A cell is a payoff as it was written.
type cell struct {
	i, j  int
	text  string
	typed bool // a workbook holds it as a number, so that its decimal mark is a point
}

func (p *payoffs) cells(yield func(cell) bool) {
	for i := range p.Rows {
		for j := range p.Cols {
			c := cell{i: i, j: j}
			if r, at := p.at(i, j); r != nil {
				c.text = r.cell(at)
				c.typed = c.text != "" && r.typed != nil && r.typed[p.origin(at)]
			}
			if !yield(c) {
				return
			}
		}
	}
}

// name says where a payoff is, both in the file and by its labels.
func (p *payoffs) name(i, j int) string {
	var labels []string
	if i < len(p.RowLabels) {
		labels = append(labels, "row "+quote(p.RowLabels[i]))
	}
	if j < len(p.ColLabels) {
		labels = append(labels, "column "+quote(p.ColLabels[j]))
	}
	switch r, at := p.at(i, j); {
	case r == nil:
		return strings.Join(labels, ", ")
	case labels == nil:
		return p.place(r.line, at)
	default:
		return p.place(r.line, at) + " (" + strings.Join(labels, ", ") + ")"
	}
}

func (p *payoffs) read(decimal Decimal) (err error) {
	if decimal == AutoDecimal {
		if decimal, err = p.findDecimal(); err == nil && decimal == Comma {
			err = p.checkPairs()
		}
		if err != nil {
			return err
		}
	}
	diagonal := opposites(p.RowLabels, p.ColLabels)
	var blanks []cell
	plain := true // no payoff has a unit
	p.Payoffs = make([]float64, 0, p.Rows*p.Cols)
	for c := range p.cells {
		mark := decimal
		if c.typed {
			mark = Point
		}
		payoff, ok := parsePlain(c.text)
		if plain = plain && ok; !ok || mark != Point {
			payoff, ok = parseNumber(c.text, mark)
		}
		if !ok {
			if diagonal == nil || diagonal[c.i] != c.j || !isBlank(c.text) {
				return p.notANumber(c, decimal)
			}
			blanks = append(blanks, c)
		}
		p.Payoffs = append(p.Payoffs, payoff)
	}
	if !plain {
		err = p.checkUnits()
	}
	if blanks != nil && err == nil {
		err = p.fillDiagonal(diagonal, blanks)
	}
	p.Notes = p.notes
	return err
}

func (p *payoffs) notANumber(c cell, decimal Decimal) error {
	name, advice := p.name(c.i, c.j), ""
	switch {
	case c.text == "":
		return fmt.Errorf("%s has no payoff%s", name, p.diagonalAdvice(c.i, c.j))
	case c.text == unsaved:
		return fmt.Errorf("%s %s", name, unsavedAdvice)
	case p.isWorkbook() && isDate(c.text):
		return fmt.Errorf("%s is the date or time %s, not a number: a spreadsheet takes 1/2 for a date, unless it is typed as =1/2", name, c.text)
	case isNumber(c.text):
		advice = " in a table with a decimal " + string(decimal)
	case isPair(c.text):
		advice = ": " + pairAdvice
	case p.advise != nil:
		advice = p.advise(c.i, c.j)
	}
	return fmt.Errorf("%s: %s is not a number%s", name, quote(c.text), advice)
}

// findDecimal takes the mark from the first payoff that can be read in only one way.
func (p *payoffs) findDecimal() (Decimal, error) {
	var doubt error
	for c := range p.cells {
		if c.typed || !strings.ContainsAny(c.text, ".,") {
			continue
		}
		withPoint, point := parseNumber(c.text, Point)
		withComma, comma := parseNumber(c.text, Comma)
		switch {
		case point && !comma:
			return Point, nil
		case comma && !point:
			return Comma, nil
		// 1.234 is in doubt only between semicolons, the mark of a decimal-comma locale.
		case point && doubt == nil && (p.separator == ';' || strings.Contains(c.text, ",")):
			doubt = fmt.Errorf("%s: %s could be %v or %v: give --decimal point or --decimal comma", p.name(c.i, c.j), quote(c.text), withPoint, withComma)
		}
	}
	return Point, doubt
}

// checkUnits refuses 45 beside 55%, which could be a hundred times too large, and money beside
// other money or bare numbers, which could be a header. It sets Percent.
func (p *payoffs) checkUnits() error {
	var percent, large, money, other cell
	for c := range p.cells {
		size := math.Abs(p.Payoffs[c.i*p.Cols+c.j])
		if strings.HasSuffix(c.text, "%") || strings.HasSuffix(c.text, "%)") {
			percent = c
		} else if large.text == "" && size > 1 && !math.IsInf(size, 0) {
			large = c
		}
		if symbol := currency(c.text); symbol != "" && money.text == "" {
			money = c
		} else if other.text == "" && size > 0 && !c.typed && (symbol == "" || symbol != currency(money.text)) {
			other = c
		}
	}
	switch p.Percent = percent.text != ""; {
	case p.Percent && large.text != "":
		return fmt.Errorf("%s: %s has no percent sign, and %s has: write all payoffs in one way, or %s", p.name(large.i, large.j), quote(large.text), quote(percent.text), settleLabels)
	case money.text != "" && other.text != "":
		return fmt.Errorf("%s: %s lacks the currency of %s: write all payoffs in one way, or %s", p.name(other.i, other.j), quote(other.text), quote(money.text), settleLabels)
	}
	return nil
}
