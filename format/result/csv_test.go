package result_test

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"testing"

	"github.com/matrixgame/matrixgame/format/result"
)

func TestALongCSVKeepsItsOrderOnAnyThreads(t *testing.T) {
	const games, rows = 1001, 199
	var f result.File
	f.Resize(games, rows, 1)
	for k := range games {
		f.Row[k*rows+rows-1] = float64(k)
	}
	for _, f.Threads = range []int{0, 3} {
		var text bytes.Buffer
		if err := f.WriteCSV(&text); err != nil {
			t.Fatal(err)
		}
		lines, err := csv.NewReader(&text).ReadAll()
		if err != nil || len(lines) != 1+games {
			t.Fatalf("%d threads: %d lines, and error %v", f.Threads, len(lines), err)
		}
		for k, line := range lines[1:] {
			if want := strconv.Itoa(k); line[0] != want || line[3+rows] != want {
				t.Fatalf("%d threads: line %d is %v", f.Threads, k, line)
			}
		}
	}
}
