package watch

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/report"
	"github.com/matrixgame/matrixgame/format/result"
	"github.com/matrixgame/matrixgame/tensor"
)

// Matrices is the Account of one matrix, or of a batch.
type Matrices struct {
	Name                 string
	RowLabels, ColLabels []string
	Payoff               func(i, j int) float64 // of the first game; only Page and Compare need it
	// If the rows minimise, Payoff and the Result are of negated costs, which the page shows as they were given.
	Minimize bool
	*engine.Result

	comparison []engine.TracePoint
}

// Compare runs a regret method on a small game that pivoting has solved, so that its page has curves too.
func (m *Matrices) Compare(ctx context.Context, floor float64) error {
	const mostCells, mostIterations = 1 << 16, 1 << 12
	if m.Method != engine.Simplex || m.Len() != 1 || m.Rows > mostCells/m.Cols || m.Status[0] == engine.Invalid {
		return nil
	}
	payoffs := make([]float64, m.Rows*m.Cols)
	for cell := range payoffs {
		payoffs[cell] = m.Payoff(cell/m.Cols, cell%m.Cols)
	}
	game, err := tensor.Of(payoffs, m.Rows, m.Cols)
	if err != nil {
		return err
	}
	device, err := tensor.Open("cpu", 1)
	if err != nil {
		return err
	}
	defer device.Close()
	other, err := engine.Solve(ctx, game, engine.Options{
		Method: engine.PCFRPlus, Tol: engine.DefaultRegretTol, Iterations: mostIterations, Floor: floor, Detail: true, Device: device,
	})
	if err == nil {
		m.comparison = other.Trace[0]
	}
	return err
}

func (m *Matrices) sides() []decision {
	first := m.Game(0)
	return []decision{
		{player: 0, key: "row", title: "Row player", actions: m.RowLabels, answer: first.Row},
		{player: 1, key: "col", title: "Column player", actions: m.ColLabels, answer: first.Col},
	}
}

func (m *Matrices) course(game int, trace []engine.TracePoint) course {
	type point = engine.TracePoint
	c := course{
		game: game, iterations: columnOf("", trace, func(p point) float64 { return float64(p.Iteration) }).values,
		gap: columnOf("gap", trace, func(p point) float64 { return p.Gap }), regret: columnOf("regret", trace, func(p point) float64 { return p.Regret }),
		entropies: []column{
			columnOf("row_entropy", trace, func(p point) float64 { return p.RowEntropy }),
			columnOf("col_entropy", trace, func(p point) float64 { return p.ColEntropy }),
		},
	}
	if len(trace) > 0 && trace[0].Play != nil {
		c.decisions = m.sides()
		for _, p := range trace {
			c.decisions[0].follow(p.Play.Current, p.Play.Average, 0)
			c.decisions[1].follow(p.Play.Current, p.Play.Average, m.Rows)
		}
	}
	return c
}

// Series has the points that the format promises: the powers of two, and the last.
func (m *Matrices) Series() result.Series {
	first := m.course(0, nil)
	if len(m.Trace) > 0 {
		first = m.course(0, m.Trace[0])
	}
	return seriesOf(first, func(yield func(course) bool) {
		for game, trace := range m.Trace {
			if !yield(m.course(game, trace)) {
				return
			}
		}
	}, func(c course, k int) bool {
		return bits.OnesCount(uint(c.iterations[k])) == 1 || k == len(c.iterations)-1
	})
}

// Page implements Account.
func (m *Matrices) Page() report.Page {
	size := fmt.Sprintf("%s × %s", report.Count(m.Rows), report.Count(m.Cols))
	if size += ". The row player maximises."; m.Minimize {
		size = strings.Replace(size, "maximises", "minimises", 1)
	}
	if m.Len() != 1 {
		return report.Page{Title: m.Name, Subtitle: fmt.Sprintf("%s games of %s", report.Count(m.Len()), size), Sections: m.batch()}
	}
	first := m.Game(0)
	facts := report.Facts{
		{Name: "Value", Value: m.value(first), Note: "to the row player"},
		{Name: "Duality gap", Value: report.Number(first.Gap, 2), Note: verdict("in payoff units", first.Status)},
	}
	sections := slices.Concat([]report.Section{append(facts, effort(m.Report, first.Iterations, false)...)}, m.first(""))
	trace, note := first.Trace, ""
	switch {
	case m.comparison != nil:
		trace, note = m.comparison, "The answer above is exact, and took no iterations. For comparison, this is how regret matching (pcfr+) approaches one."
	case m.Method == engine.Simplex && first.Status != engine.Invalid:
		sections = append(sections, report.Group{Title: "Convergence", Note: "Pivoting is exact, and has no iterations to draw. A regret method, such as --method pcfr+, has."})
	case len(trace) > 0 && trace[0].Play == nil:
		note = "There are too many actions to follow their probabilities."
	}
	if c := m.course(0, trace); len(trace) > 0 {
		sections = append(sections, matrixCaptions().convergence(note, []course{c}), playCurves("", c.iterations, c.decisions, nil))
	}
	return report.Page{Title: m.Name, Subtitle: "A zero-sum game of " + size, Sections: sections}
}

// value shows the digits that the gap leaves sure, and so 0 for a fair game.
func (m *Matrices) value(s engine.Solution) string {
	if math.Abs(s.Value) <= s.Gap && s.Gap < engine.DefaultExactTol {
		return "0"
	}
	digits := 6
	if sure := math.Log10(math.Abs(s.Value) / s.Gap); s.Iterations > 0 && sure > 0 {
		digits = int(min(max(sure+2, 3), 12))
	}
	return report.Number(m.stated(s.Value), digits)
}

func (m *Matrices) stated(payoff float64) float64 {
	if m.Minimize {
		return -payoff
	}
	return payoff
}

func matrixCaptions() captions {
	return captions{
		gap: "Duality gap", gapNote: "What both players could gain by deviating, in payoff units.",
		regretNote: "The players' largest regrets, per iteration.", entropyNote: "Of the average strategies, in nats.", players: []string{"row", "column"},
	}
}

// first shows the payoffs and the strategies of the first game.
func (m *Matrices) first(title string) []report.Section {
	heat := report.HeatMap{Title: "Payoffs to the row player", Rows: m.Rows, Cols: m.Cols, At: func(i, j int) float64 { return m.stated(m.Payoff(i, j)) }}
	if m.Minimize {
		heat.Title = "Costs to the row player"
	}
	if m.Status[0] == engine.Invalid {
		heat.RowLabels, heat.ColLabels = m.RowLabels, m.ColLabels
		return []report.Section{report.Group{Title: title, Sections: []report.Section{heat}}}
	}
	return matrixSections(title, heat, m.sides())
}

// matrixSections puts a matrix beside its two strategies. A large one gets a closer look at what is played.
func matrixSections(title string, heat report.HeatMap, sides []decision) []report.Section {
	heat.RowLabels, heat.ColLabels, heat.RowShares, heat.ColShares = sides[0].actions, sides[1].actions, sides[0].answer, sides[1].answer
	row, col := sides[0].actionBars(), sides[1].actionBars()
	if max(heat.Rows, heat.Cols) <= 7 {
		return []report.Section{report.Group{Title: title, Sections: []report.Section{heat, report.Group{Stacked: true, Sections: []report.Section{row, col}}}}}
	}
	maps := report.Group{Title: title, Sections: []report.Section{heat}}
	if max(heat.Rows, heat.Cols) > report.MostTabled {
		part := heat.MostPlayed(9)
		part.Title = "Among the actions played most"
		maps.Sections = append(maps.Sections, part)
	}
	return []report.Section{maps, report.Group{Sections: []report.Section{row, col}}}
}

func (m *Matrices) batch() []report.Section {
	iterations := 0
	if len(m.Iterations) > 0 {
		iterations = slices.Max(m.Iterations)
	}
	sections := []report.Section{append(report.Facts{
		{Name: "Solved", Value: report.Count(m.Len() - m.Failed()), Note: fmt.Sprintf("%s missed, %s invalid", report.Count(m.Failed()-len(m.BadCells)), report.Count(len(m.BadCells)))},
		{Name: "Largest gap", Value: report.Number(m.MaxGap(), 2), Note: "in payoff units"},
	}, effort(m.Report, iterations, true)...)}
	if m.Len() == 0 {
		return sections
	}
	sections = append(sections, m.histograms())
	var courses []course
	for game, trace := range m.Trace[:min(len(m.Trace), engine.MostDetailed)] {
		courses = append(courses, m.course(game, trace))
	}
	if len(courses) > 0 {
		sections = append(sections, matrixCaptions().convergence(fmt.Sprintf("A line for each of the first %d games.", len(courses)), courses))
	}
	return append(append(sections, m.first("The first game")...), m.worst())
}

func (m *Matrices) histograms() report.Group {
	counts := make([]float64, m.Len())
	for k := range counts {
		if game := m.Game(k); game.Status == engine.Invalid {
			counts[k] = math.NaN()
		} else if counts[k] = float64(game.Iterations); m.Method == engine.Simplex {
			counts[k] = float64(played(game.Row))
		}
	}
	third := report.Histogram("Iterations", "iterations", counts, true)
	if m.Method == engine.Simplex {
		third = report.Histogram("Size of the row strategy", "actions played", counts, false)
	}
	return report.Group{Title: "All the games", Note: "The games are binned: a bar's height is how many fall in it.", Sections: []report.Section{
		report.Histogram("Value", "to the row player", columnOf("", m.Value, m.stated).values, false), report.Histogram("Duality gap", "in payoff units", m.Gap, true), third,
	}}
}

func played(strategy []float64) (count int) {
	for _, share := range strategy {
		if share > 0 {
			count++
		}
	}
	return count
}

// worst lists the invalid games, then those that missed, and then the largest gaps.
func (m *Matrices) worst() report.Group {
	const most = 8
	var games []int
	for k := range m.Len() {
		at := len(games)
		for at > 0 && (m.Status[k] > m.Status[games[at-1]] || m.Status[k] == m.Status[games[at-1]] && m.Gap[k] > m.Gap[games[at-1]]) {
			at--
		}
		if at < most {
			games = slices.Insert(games[:min(len(games), most-1)], at, k)
		}
	}
	table := report.Table{Columns: []string{"game", "status", "value", "gap"}, Align: "llrr"}
	for _, k := range games {
		game := m.Game(k)
		table.Rows = append(table.Rows, []string{strconv.Itoa(k), game.Status.String(), m.value(game), report.Number(game.Gap, 2)})
	}
	return report.Group{Title: "The worst games", Note: "Those that failed come first, and then the largest gaps.", Sections: []report.Section{table}}
}
