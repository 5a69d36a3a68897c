package table

import (
	"fmt"
	"strconv"
	"strings"
)

const pairAdvice = "a table has only the row player's payoffs, and a game with both players' needs a Gambit .nfg"

// isPair is true of "3, -3" and "(0; 5)".
func isPair(cell string) bool {
	numbers, words := count(strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("(),;/ ", r) }))
	return numbers == 2 && words == 0 && strings.ContainsAny(cell, ",;/")
}

// checkPairs doubts decimal commas in a table whose every cell, such as 5,0, could be both players' payoffs.
// Textbook games have a 0, a constant sum or a symmetry, and semicolons come only with decimal commas.
func (p *payoffs) checkPairs() error {
	var pairs [][2]int
	var first cell
	for c := range p.cells {
		own, other, _ := strings.Cut(c.text, ",")
		x, errOwn := strconv.Atoi(own)
		y, errOther := strconv.Atoi(other)
		if p.separator == ';' || errOwn != nil || errOther != nil || strconv.Itoa(y) != other {
			return nil
		}
		if pairs = append(pairs, [2]int{x, y}); first.text == "" {
			first = c
		}
	}
	zero, constant, symmetric := false, len(pairs) > 1, len(pairs) > 1 && p.Rows == p.Cols
	for k, pair := range pairs {
		zero, constant = zero || pair[1] == 0, constant && pair[0]+pair[1] == pairs[0][0]+pairs[0][1]
		symmetric = symmetric && pair[0] == pairs[k%p.Cols*p.Cols+k/p.Cols][1]
	}
	if zero || constant || symmetric {
		return fmt.Errorf("%s: %s could be one number or both players' payoffs: give --decimal comma for the first; %s", p.name(0, 0), quote(first.text), pairAdvice)
	}
	p.note("%s is taken for one number with a decimal comma, and not for both players' payoffs", quote(first.text))
	return nil
}
