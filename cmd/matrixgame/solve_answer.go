package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/matrixgame/matrixgame/engine"
)

// leastShown is the least probability that does not round to 0.00%.
const leastShown = 0.00005

// printGame gives the answer to one matrix, for a reader who may know no game theory.
func (r report) printGame(w io.Writer) {
	game := r.res.Game(0)
	status := game.Status.String()
	if r.res.Tier == engine.LowRankTier && game.Status == engine.Solved {
		status = fmt.Sprint("approximated at rank ", *r.cmd.Rank)
	}
	fmt.Fprintf(w, "%d x %d game, %s: %s\n", r.res.Rows, r.res.Cols, status, r.effort())
	for _, note := range r.in.Notes {
		fmt.Fprintln(w, "note:", printable(note))
	}
	if game.Status == engine.Invalid {
		return
	}
	r.printValue(w, game)

	aims, verb, bounds := [2]string{"maximises", "minimises"}, "gets", [2]string{"at least", "at most"}
	if r.in.Minimize {
		aims, verb, bounds = [2]string{aims[1], aims[0]}, "pays", [2]string{bounds[1], bounds[0]}
	}
	m := r.margins()
	if m == nil {
		r.printStrategy(w, "row ("+aims[0]+")", game.Row, r.in.RowLabels, nil)
		r.printStrategy(w, "column ("+aims[1]+")", game.Col, r.in.ColLabels, nil)
		return
	}
	r.printStrategy(w, "row ("+aims[0]+")", game.Row, r.in.RowLabels, m.RowShortfall)
	fmt.Fprintf(w, "This mix guarantees that the row player %s %s %s on average.\n", verb, bounds[0], r.amount(m.RowGuarantee, "%"))
	r.printStrategy(w, "column ("+aims[1]+")", game.Col, r.in.ColLabels, m.ColShortfall)
	fmt.Fprintf(w, "This mix guarantees that the row player %s %s %s on average.\n", verb, bounds[1], r.amount(m.ColGuarantee, "%"))
}

func (r report) printValue(w io.Writer, game engine.Solution) {
	value, whose := r.formatValue(game), "to the row player"
	if r.in.Percent {
		value += " (" + r.amount(r.in.Stated(game.Value), "%") + ")"
	}
	if r.in.Minimize {
		whose = "paid by the row player"
	}
	if sum := r.in.Sum; sum != nil && *sum != 0 {
		whose += fmt.Sprintf(", and %.12g to the column player", snap(*sum-game.Value, game))
	}
	fmt.Fprintf(w, "\nvalue  %s %s\ngap    %.2g\n", value, whose, game.Gap)
}

// amount writes a payoff as the table did. A percentage is followed by unit.
func (r report) amount(x float64, unit string) string {
	if x = snap(x, r.res.Game(0)); r.in.Percent {
		return fmt.Sprintf("%.2f%s", 100*x, unit)
	}
	if size := max(x, -x); size >= 1e5 && size < 1e15 { // money, which nobody writes with an exponent
		return strconv.FormatFloat(x, 'f', 2, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// printStrategy says, of an action that is not played, how much worse it does against the other's mix.
func (r report) printStrategy(w io.Writer, title string, strategy []float64, labels []string, shortfalls []float64) {
	lines := [][]string{{title, "plays", ""}}
	listsAll := len(strategy) <= listAllActions || labels != nil && len(strategy) <= listAllLabels
	var listed []int
	for i, p := range strategy {
		if p > 0 || listsAll {
			listed = append(listed, i)
		}
	}
	unused, unlisted := len(strategy)-len(listed), 0
	if len(listed) > listAllLabels {
		listed, unlisted = likeliest(strategy, listAllActions), len(listed)-listAllActions
	}
	for _, i := range listed {
		p := strategy[i]
		label, shortfall := strconv.Itoa(i), ""
		if labels != nil {
			label = labels[i]
		}
		if shortfalls != nil && p < r.cmd.Floor+leastShown {
			lines[0][2], shortfall = "falls short by", r.amount(shortfalls[i], " points")
		}
		lines = append(lines, []string{label, percentage(p), shortfall})
	}
	fmt.Fprintln(w)
	printColumns(w, "lrr", lines)
	if unlisted > 0 {
		fmt.Fprintf(w, "(%d more played, which -o saves)\n", unlisted)
	}
	if unused > 0 {
		fmt.Fprintf(w, "(%s never played)\n", plural(unused, "other"))
	}
}

// likeliest lists so many of the most played actions, and of equals the first.
func likeliest(strategy []float64, count int) []int {
	top := make([]int, 0, count+1)
	for i, p := range strategy {
		at := len(top)
		for at > 0 && strategy[top[at-1]] < p {
			at--
		}
		top = slices.Insert(top, at, i)
		top = top[:min(len(top), count)]
	}
	return top
}

// percentage keeps 0% for an action that is never played.
func percentage(p float64) string {
	switch {
	case p < 1e-12:
		return "0%"
	case p < leastShown:
		return "<0.01%"
	}
	return fmt.Sprintf("%.2f%%", 100*p)
}
