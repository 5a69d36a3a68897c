package table

import (
	"slices"
	"strings"
)

// heading is a cell as it is compared with the words that this package knows.
func heading(cell string) string {
	if cell == "" || !isLetter(cell[0]) {
		return cell
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return strings.ContainsRune(" _-:.", r) }), " ")
}

func isRemarksHeading(cell string) bool {
	return slices.Contains([]string{"note", "remark", "comment", "description", "source", "explanation", "memo"}, strings.TrimSuffix(heading(cell), "s"))
}

// A tally counts the cells of one column, in the lines that have a number.
type tally struct {
	numbers, words int
	// stopgaps are words that stand where a payoff was meant, such as "n/a", "#REF!" and "3 pts".
	stopgaps int
}

func isStopgap(cell string) bool {
	return isBlank(cell) || cell == unsaved || isErrorValue(cell) || isDigit(cell[0]) || cell[0] == '?' || strings.EqualFold(cell, "tbd")
}

// tallies also counts the lines that have a number.
func (g *grid) tallies() (columns []tally, lines int) {
	columns = make([]tally, g.width())
	for _, r := range g.records {
		if !r.hasNumber() {
			continue
		}
		for j, cell := range r.cells {
			switch {
			case cell == "":
			case isNumber(cell):
				columns[j].numbers++
			case isStopgap(cell):
				columns[j].stopgaps++
				fallthrough
			default:
				columns[j].words++
			}
		}
		lines++
	}
	return columns, lines
}

// dropHeadedRemarks removes columns of text under a heading such as "Notes".
func (g *grid) dropHeadedRemarks() {
	titles := g.records[:min(len(g.records), mostTitles)]
	top := slices.IndexFunc(titles, func(r record) bool {
		return len(r.cells) > 2 && !r.isCaption() && slices.ContainsFunc(r.cells[1:], isRemarksHeading)
	})
	if top < 0 {
		return
	}
	columns, _ := g.tallies()
	header := &g.records[top]
	isText := func(j int) bool { return columns[j].words >= columns[j].numbers }
	if last := len(header.cells) - 1; isRemarksHeading(header.cells[last]) && !isText(last) && last+1 < len(columns) && isText(last+1) && !header.hasNumber() {
		header.cells = slices.Insert(header.cells, 0, "") // it lacks its corner
	}
	headings := slices.Clone(header.cells)
	g.keepColumns(func(j int) bool {
		if j == 0 || j >= len(headings) || !isRemarksHeading(headings[j]) || !isText(j) {
			return true
		}
		g.note("the column %s is taken for remarks, and left out", quote(headings[j]))
		return false
	})
}

// bringLabelsFirst finds the column that names the rows, and removes the text that stands around it:
// a caption to its left, and remarks beyond the last heading.
func (g *grid) bringLabelsFirst() {
	first := slices.IndexFunc(g.records, record.hasNumber)
	if first < 0 || !g.hasInnerText() {
		return
	}
	columns, lines := g.tallies()
	labels := slices.IndexFunc(columns, func(t tally) bool { return 2*t.words > lines })
	isProse := func(t tally) bool { return t.numbers == 0 && t.stopgaps == 0 }
	var header record
	if first > 0 && !g.records[first-1].isCaption() {
		header = g.records[first-1]
	}
	switch last := len(columns) - 1; {
	case labels < 0:
	case labels == last && last > 0 && lines > 1 && isProse(columns[last]) && columns[0].words == 0 && (header.cells == nil || header.cells[0] != ""):
		g.turn()
	case !slices.ContainsFunc(columns[:labels], func(t tally) bool { return t.numbers > 0 }):
		// If a header has no corner, its last heading is that of the column after it.
		headed := len(header.cells)
		if header.cell(labels) != "" && headed <= last && columns[headed].words == lines {
			headed++
		}
		g.keepColumns(func(j int) bool {
			remarks := header.cells != nil && j >= headed && j > labels && columns[j].words > 0 && isProse(columns[j])
			if remarks {
				g.note("the text below %s has no heading, and is left out", g.place(header.line, j))
			}
			return j >= labels && !remarks
		})
	}
}

// hasInnerText spares most tables a tally of all their cells.
func (g *grid) hasInnerText() bool {
	width := g.width()
	return slices.ContainsFunc(g.records, func(r record) bool {
		_, words := count([]string{r.cell(1), r.cell(max(1, width-1))})
		return words > 0 && r.hasNumber()
	})
}

// turn moves the last column to the front.
func (g *grid) turn() {
	last := g.width() - 1
	origins := []int{g.origin(last)}
	for j := range last {
		origins = append(origins, g.origin(j))
	}
	g.origins, g.turned = origins, true
	for i := range g.records {
		r := &g.records[i]
		r.cells = append([]string{r.cell(last)}, r.cells[:min(last, len(r.cells))]...)
		r.trim()
	}
}
