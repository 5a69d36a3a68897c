package report_test

import (
	"fmt"
	"strings"

	"github.com/matrixgame/matrixgame/format/report"
)

func ExamplePage() {
	payoffs := [][]float64{{3, -1}, {-2, 1}}
	page := report.Page{Title: "A river", Sections: []report.Section{
		report.Facts{{Name: "Value", Value: report.Number(1.0/7, 4), Note: "chips"}},
		report.Group{Title: "Side by side", Sections: []report.Section{
			report.HeatMap{Title: "Payoffs", Rows: 2, Cols: 2, At: func(i, j int) float64 { return payoffs[i][j] }},
			report.Curves{Title: "Exploitability", XLabel: "iteration", LogX: true, LogY: true, Series: []report.Series{
				{X: []float64{1, 10, 100}, Y: []float64{0.5, 0.02, 0.001}},
			}},
			report.Grid{
				Title: "Hands", Columns: 2,
				Legend: []report.Key{{Name: "bet", Colour: report.Red}, {Name: "check", Colour: report.Green}},
				Cells:  []report.Cell{{Label: "AA", Shares: []float64{0.75, 0.25}}, {Label: "AKs", Shares: []float64{0, 1}, Absent: 0.5}},
			},
		}},
	}}
	var html strings.Builder
	fmt.Println(page.Write(&html), strings.Count(html.String(), "<figure>"))
	// Output: <nil> 3
}
