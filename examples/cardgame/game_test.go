package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/game/gametest"
)

func TestRules(t *testing.T) {
	gametest.Check(t, Swap{Cards: 8, Price: 0.5})
}

func Example() {
	if err := sweep(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// swap(cards=8,price=0) is solved: the first player wins 0.3542
	// swap(cards=8,price=0.25) is solved: the first player wins 0.2463
	// swap(cards=8,price=0.5) is solved: the first player wins 0.1682
	// swap(cards=8,price=1) is solved: the first player wins 0.1071
}

// Training rounds differently on each processor, so the figures have bounds and no Example.
func TestBots(t *testing.T) {
	var out strings.Builder
	if err := trainAndPlay(t.Context(), &out, Swap{Cards: 8, Price: 0.5}); err != nil {
		t.Fatal(err)
	}
	least := []float64{0.15, 0.05, -0.1, 0.45, 0.4, -0.05}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != len(least) {
		t.Fatalf("got\n%s", &out)
	}
	for k, line := range lines {
		var mean float64
		if _, err := fmt.Sscan(line[strings.LastIndex(line, ": ")+1:], &mean); err != nil || mean < least[k] {
			t.Errorf("%q: want at least %v", line, least[k])
		}
	}
}
