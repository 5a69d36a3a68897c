package table

import (
	"fmt"
	"slices"
	"strings"
)

// split finds the cells of a text, without its comments and Markdown.
func split(text string, decimal Decimal) (*grid, error) {
	text = withoutBrackets(text)
	g := &grid{separator: findSeparator(text, decimal)}
	for s := (scanner{text: text, separator: g.separator}); s.text != ""; {
		r, comment := s.next()
		if comment && looksLikeRow(r) {
			return nil, fmt.Errorf("line %d starts with %s, and could be a row or a comment: quote a label, or put a space after # for a comment",
				r.line, quote(r.cells[0]))
		}
		if comment || len(r.cells) == 0 || isFence(r) || g.separator == '|' && isRuler(r) {
			continue
		}
		if g.separator == '|' {
			for j, cell := range r.cells {
				if len(cell) > 4 && strings.HasPrefix(cell, "**") && strings.HasSuffix(cell, "**") {
					r.cells[j] = cell[2 : len(cell)-2]
				}
			}
		}
		g.records = append(g.records, r)
	}
	return g, nil
}

// withoutBrackets makes lines of a matrix as JSON, NumPy or MATLAB writes it, and leaves any other text as it is.
func withoutBrackets(text string) string {
	const blanks = " \t\n"
	inside, opened := strings.CutPrefix(strings.TrimLeft(text, blanks), "[")
	inside, closed := strings.CutSuffix(strings.TrimRight(inside, blanks), "]")
	if !opened || !closed || strings.Trim(inside, blanks+"0123456789.eE+-,;[]") != "" {
		return text
	}
	rows := strings.FieldsFunc(inside, func(r rune) bool { return r == ';' || r == '\n' })
	if strings.Contains(inside, "[") { // a long row may take several lines
		rows = strings.Split(inside, "]")
	}
	for k, row := range rows {
		rows[k] = strings.TrimPrefix(strings.TrimLeft(row, blanks+","), "[")
		if strings.ContainsAny(rows[k], "[]") {
			return text
		}
		if rows[k] = strings.ReplaceAll(rows[k], "\n", " "); !strings.Contains(rows[k], ",") {
			rows[k] = strings.Join(strings.Fields(rows[k]), ",")
		}
	}
	return strings.Join(rows, "\n")
}

func isFence(r record) bool {
	return !r.hasNumber() && (strings.HasPrefix(r.cells[0], "```") || strings.HasPrefix(r.cells[0], "~~~"))
}

// isRuler is true of the line below a Markdown table's header.
func isRuler(r record) bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return strings.Trim(cell, "-:+") != "" })
}

// looksLikeRow is true of "#1 seed,3,4" and "#N/A,3,4", which must not vanish as comments.
func looksLikeRow(comment record) bool {
	numbers, words := count(comment.cells[1:])
	if comment.cells[0] == "#" || strings.HasPrefix(comment.cells[0], "# ") {
		return false
	}
	return numbers > 0 && words == 0 || numbers > words
}

// findSeparator picks the separator under which most lines have numbers in cells of their own.
func findSeparator(text string, decimal Decimal) byte {
	score := func(separator byte) (lines int) {
		const sample = 100
		if separator != ' ' && strings.IndexByte(text, separator) < 0 {
			return 0
		}
		for s := (scanner{text: text, separator: separator}); s.text != "" && s.line < sample*sample && lines < sample; {
			if r, comment := s.next(); !comment && splitsWell(r, separator) {
				lines++
			}
		}
		return lines
	}
	candidates := []byte("\t;|,") // in this order, as decimal commas look like separators too
	if decimal == Comma {
		candidates = candidates[:3]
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

// splitsWell wants a number at the end of a line or, as a label or a remark may be there, more signs.
func splitsWell(r record, separator byte) bool {
	last := len(r.cells) - 1
	if last > 0 && isNumber(r.cells[last]) && slices.ContainsFunc(r.cells[:last], isFilled) {
		return true
	}
	numbers, words := count(r.cells)
	return numbers > 1 || numbers == 1 && words > 1 && separator != ' '
}

// A scanner splits text into records. Unlike encoding/csv, it splits on runs of blanks too,
// allows blanks around a quoted cell, and never lets a stray quote swallow the next lines.
type scanner struct {
	text      string
	separator byte
	line      int // lines passed
	width     int // cells of the last line, which the next is likely to have
}

func (s *scanner) next() (r record, comment bool) {
	s.line++
	r.line, r.cells = s.line, make([]string, 0, s.width)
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
	s.width = len(r.cells)
	r.trim()
	return r, comment
}

// atComment is false of "#,A,B", a header whose corner is a number sign.
func (s *scanner) atComment() bool {
	rest, ok := strings.CutPrefix(s.skipBlanks(s.text), "#")
	isCorner := s.separator != ' ' && len(rest) > 1 && rest[0] == s.separator && !s.endsCell(rest[1])
	return ok && !isCorner
}

func (s *scanner) skipBlanks(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t' && s.separator != '\t') {
		text = text[1:]
	}
	return text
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
