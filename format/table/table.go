// Package table reads one matrix game from a text table, as people and spreadsheets write them.
//
// It works out the separator, the decimal mark and where the labels are. Where two readings
// are likely and give different games, it returns an error that names the option to set.
package table

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the length of the longest text that Read accepts.
const MaxBytes = 64 << 20

// maxLabel, in bytes, keeps one long label from swelling every fixed-width label of a result.
const maxLabel = 1000

// Labels says which sides of a table have labels.
type Labels string

// The values of Labels.
const (
	AutoLabels   Labels = ""
	NoLabels     Labels = "none"
	RowLabels    Labels = "rows"    // the first column names the rows
	ColumnLabels Labels = "columns" // a header names the columns
	BothLabels   Labels = "both"
)

// Decimal is the mark between a number's whole part and its fraction.
type Decimal string

// The values of Decimal.
const (
	AutoDecimal Decimal = ""
	Point       Decimal = "point"
	Comma       Decimal = "comma"
)

// Options settle what a table leaves open. The zero value works it out from the text.
type Options struct {
	Labels  Labels
	Decimal Decimal
}

// Validate reports a value that is none of the constants.
func (o Options) Validate() error {
	switch o.Labels {
	case AutoLabels, NoLabels, RowLabels, ColumnLabels, BothLabels:
	default:
		return fmt.Errorf("labels is %q: choose both, rows, columns or none", o.Labels)
	}
	if o.Decimal != AutoDecimal && o.Decimal != Point && o.Decimal != Comma {
		return fmt.Errorf("decimal is %q: choose point or comma", o.Decimal)
	}
	return nil
}

// A Table is one game.
type Table struct {
	Rows, Cols           int
	Payoffs              []float64 // [row, col]
	RowLabels, ColLabels []string  // nil on a side that has none
}

// Read reads a table from UTF-8, or from UTF-16 with a byte-order mark.
func Read(r io.Reader, opts Options) (*Table, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	text := string(data)
	switch {
	case strings.Contains(text, "\x00"):
		return nil, errors.New("not a text table, a .npy or an .npz: it holds NUL bytes")
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("a text table may have at most %d MiB: save a larger game as .npy", MaxBytes>>20)
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")

	g, err := newGrid(text, opts.Decimal)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(g, opts.Labels)
	if err != nil {
		return nil, err
	}
	t, err := l.read(opts.Decimal)
	if err != nil {
		return nil, err
	}
	if opts.Labels == AutoLabels {
		if err := l.checkDoubts(t); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// read takes the labels and payoffs from where the layout says that they are.
func (l *layout) read(decimal Decimal) (*Table, error) {
	t := &Table{Rows: len(l.body), Cols: l.width - l.left}
	if t.Cols == 0 {
		return nil, errors.New("the table has labels but no payoffs")
	}
	var err error
	if t.ColLabels, err = l.columnLabels(); err != nil {
		return nil, err
	}
	if err := l.checkWidths(); err != nil {
		return nil, err
	}
	if t.RowLabels, err = l.rowLabels(); err != nil {
		return nil, err
	}
	if decimal == AutoDecimal {
		if decimal, err = l.findDecimal(); err != nil {
			return nil, err
		}
	}
	t.Payoffs = make([]float64, 0, t.Rows*t.Cols)
	for at, cell := range l.payoffCells {
		payoff, ok := parseNumber(cell, decimal)
		if !ok {
			return nil, l.notANumber(at, cell, decimal)
		}
		t.Payoffs = append(t.Payoffs, payoff)
	}
	return t, l.checkPercents(t.Payoffs)
}

func (l *layout) checkWidths() error {
	for i, r := range l.body {
		switch {
		case len(r.cells) > l.width:
			return fmt.Errorf("%s: %s is beyond the %d cells of the other rows", l.name(position{i, l.width}), quote(r.cells[len(r.cells)-1]), l.width)
		case len(r.cells) < l.width && !r.hasNumber():
			return fmt.Errorf("%s has no payoff: if the line is a note, start it with #", l.name(position{i, max(l.left, len(r.cells))}))
		case len(r.cells) < l.width:
			return fmt.Errorf("%s has no payoff: the other rows have %d cells", l.name(position{i, len(r.cells)}), l.width)
		}
	}
	return nil
}

func (l *layout) columnLabels() ([]string, error) {
	if l.header == nil {
		return nil, nil
	}
	labels := l.headings()
	if len(labels) != l.width-l.left {
		return nil, fmt.Errorf("line %d has %d labels for %d columns of payoffs", l.header.line, len(labels), l.width-l.left)
	}
	return labels, checkLabels(labels, func(j int) string {
		return fmt.Sprintf("line %d, cell %d", l.header.line, l.cellNumber(len(l.header.cells)-len(labels)+j))
	})
}

func (l *layout) rowLabels() ([]string, error) {
	if l.left == 0 {
		return nil, nil
	}
	labels := firstCells(l.body)
	return labels, checkLabels(labels, func(i int) string {
		return fmt.Sprintf("line %d, cell %d", l.body[i].line, l.cellNumber(0))
	})
}

func checkLabels(labels []string, name func(int) string) error {
	seen := map[string]int{}
	for i, label := range labels {
		switch first, repeated := seen[label]; {
		case label == "":
			return fmt.Errorf("%s has no label", name(i))
		case len(label) > maxLabel:
			return fmt.Errorf("%s: a label may have at most %d bytes", name(i), maxLabel)
		case repeated:
			return fmt.Errorf("%s repeats the label %s of %s", name(i), quote(label), name(first))
		}
		seen[label] = i
	}
	return nil
}

func (l *layout) notANumber(at position, cell string, decimal Decimal) error {
	switch {
	case cell == "":
		return fmt.Errorf("%s has no payoff", l.name(at))
	case isNumber(cell):
		return fmt.Errorf("%s: %s is not a number in a table with a decimal %s", l.name(at), quote(cell), decimal)
	case at.row == 0 && l.header == nil || at.cell == 0:
		return fmt.Errorf("%s: %s is not a number; if it is a label, %s", l.name(at), quote(cell), settleLabels)
	default:
		return fmt.Errorf("%s: %s is not a number", l.name(at), quote(cell))
	}
}

// quote makes a cell safe and short enough for a message.
func quote(cell string) string { return fmt.Sprintf("%.60q", cell) }
