package table

import (
	"fmt"
	"slices"
	"strings"
)

// A record is a line that holds something. Its last cell is not empty.
type record struct {
	line  int // from 1
	cells []string
}

// count returns how many cells are numbers, and how many are other text.
func count(cells []string) (numbers, words int) {
	for _, cell := range cells {
		if isNumber(cell) {
			numbers++
		} else if cell != "" {
			words++
		}
	}
	return numbers, words
}

func (r record) hasNumber() bool { return slices.ContainsFunc(r.cells, isNumber) }

// isCaption reports whether the record is one piece of text, wherever in the line.
func (r record) isCaption() bool {
	last := len(r.cells) - 1
	return !slices.ContainsFunc(r.cells[:last], func(cell string) bool { return cell != "" }) && !isNumber(r.cells[last])
}

func firstCells(records []record) []string {
	cells := make([]string, len(records))
	for i, r := range records {
		cells[i] = r.cells[0]
	}
	return cells
}

// A grid is the cells of a text, without its comments, empty lines and empty columns.
type grid struct {
	separator byte // ' ' stands for any run of blanks
	records   []record
	dropped   []int // the empty columns, rising
}

func newGrid(text string, decimal Decimal) (*grid, error) {
	g := &grid{separator: findSeparator(text, decimal)}
	for s := (scanner{text: text, separator: g.separator}); s.text != ""; {
		r, comment := s.next()
		if comment && looksLikeRow(r) {
			return nil, fmt.Errorf("line %d starts with %s, and could be a row or a comment: quote a label, or put a space after # for a comment",
				r.line, quote(r.cells[0]))
		}
		if !comment && len(r.cells) > 0 {
			g.records = append(g.records, r)
		}
	}
	g.dropEmptyColumns()
	return g, nil
}

// looksLikeRow is true of "#1 seed,3,4" and "#N/A,3,4", which must not vanish as comments.
func looksLikeRow(comment record) bool {
	numbers, words := count(comment.cells[1:])
	return comment.cells[0] != "#" && !strings.HasPrefix(comment.cells[0], "# ") && numbers > 0 && words == 0
}

// findSeparator picks the separator under which most lines end in a number of their own.
func findSeparator(text string, decimal Decimal) byte {
	score := func(separator byte) (lines int) {
		const sample = 100
		for s := (scanner{text: text, separator: separator}); s.text != "" && s.line < sample*sample && lines < sample; {
			r, comment := s.next()
			last := len(r.cells) - 1
			if !comment && last > 0 && isNumber(r.cells[last]) && strings.Join(r.cells[:last], "") != "" {
				lines++
			}
		}
		return lines
	}
	candidates := []byte("\t;,") // in this order, as decimal commas look like separators too
	if decimal == Comma {
		candidates = candidates[:2]
	}
	best, bestScore := byte(0), 0
	for _, separator := range candidates {
		if lines := score(separator); lines > bestScore {
			best, bestScore = separator, lines
		}
	}
	// Blanks must win clearly, because they also split labels such as "Deck 2".
	if score(' ') > 2*bestScore {
		return ' '
	}
	if best != 0 {
		return best
	}
	for _, separator := range candidates {
		if strings.IndexByte(text, separator) >= 0 {
			return separator
		}
	}
	return '\t'
}

// dropEmptyColumns removes the margins and spacers of a spreadsheet.
func (g *grid) dropEmptyColumns() {
	var used []bool
	lines := 0
	for _, r := range g.records {
		if r.isCaption() {
			continue
		}
		lines++
		used = append(used, make([]bool, max(0, len(r.cells)-len(used)))...)
		for j, cell := range r.cells {
			used[j] = used[j] || cell != ""
		}
	}
	for j := range used {
		if !used[j] && lines > 1 { // in a single line, an empty cell is a hole
			g.dropped = append(g.dropped, j)
		}
	}
	if len(g.dropped) == 0 {
		return
	}
	for i, r := range g.records {
		kept := r.cells[:0]
		for j, cell := range r.cells {
			if cell != "" || j >= len(used) || used[j] {
				kept = append(kept, cell)
			}
		}
		g.records[i].cells = kept
	}
}

// cellNumber is the place in its line, from 1, that a record's cell j had in the text.
func (g *grid) cellNumber(j int) int {
	for _, column := range g.dropped {
		if column <= j {
			j++
		}
	}
	return j + 1
}

// A scanner splits text into records. Unlike encoding/csv, it splits on runs of blanks too,
// allows blanks around a quoted cell, and never lets a stray quote swallow the next lines.
type scanner struct {
	text      string
	separator byte
	line      int // lines passed
}

func (s *scanner) next() (r record, comment bool) {
	s.line++
	r.line = s.line
	comment = s.atComment()
	for {
		s.text = s.skipBlanks(s.text)
		cell, ok := "", false
		if !comment {
			cell, ok = s.quotedCell()
		}
		if !ok {
			cell = s.bareCell()
		}
		r.cells = append(r.cells, strings.TrimSpace(cell))
		if s.text == "" {
			break
		}
		end := s.text[0]
		if s.text = s.text[1:]; end == '\n' {
			break
		}
	}
	for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
		r.cells = r.cells[:len(r.cells)-1]
	}
	return r, comment
}

// atComment is false of "#,A,B", a header whose corner is a number sign.
func (s *scanner) atComment() bool {
	rest, ok := strings.CutPrefix(s.skipBlanks(s.text), "#")
	isCorner := s.separator != ' ' && len(rest) > 1 && rest[0] == s.separator && !s.endsCell(rest[1])
	return ok && !isCorner
}

func (s *scanner) skipBlanks(text string) string {
	if s.separator == '\t' {
		return strings.TrimLeft(text, " ")
	}
	return strings.TrimLeft(text, " \t")
}

func (s *scanner) endsCell(c byte) bool {
	return c == s.separator || c == '\n' || c == '\t' && s.separator == ' '
}

func (s *scanner) bareCell() string {
	n := 0
	for n < len(s.text) && !s.endsCell(s.text[n]) {
		n++
	}
	cell := s.text[:n]
	s.text = s.text[n:]
	return cell
}

// quotedCell reads a cell that is wholly in quotes, in which "" stands for one quote.
func (s *scanner) quotedCell() (string, bool) {
	inside, ok := strings.CutPrefix(s.text, `"`)
	if !ok {
		return "", false
	}
	rest := inside
	for {
		if _, rest, ok = strings.Cut(rest, `"`); !ok {
			return "", false
		}
		if rest, ok = strings.CutPrefix(rest, `"`); !ok {
			break
		}
	}
	inside = inside[:len(inside)-len(rest)-1]
	if s.separator != ' ' {
		rest = s.skipBlanks(rest)
	}
	if rest != "" && !s.endsCell(rest[0]) {
		return "", false
	}
	s.text, s.line = rest, s.line+strings.Count(inside, "\n")
	return strings.ReplaceAll(inside, `""`, `"`), true
}
