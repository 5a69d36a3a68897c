package main

import (
	"testing"

	"github.com/matrixgame/matrixgame/game/gametest"
)

func TestRules(t *testing.T) {
	gametest.Check(t, Swap{Cards: 8, Price: 0.5})
}

func Example() {
	main()
	// Output:
	// swap(cards=8,price=0) is solved: the first player wins 0.3542
	// swap(cards=8,price=0.25) is solved: the first player wins 0.2463
	// swap(cards=8,price=0.5) is solved: the first player wins 0.1682
	// swap(cards=8,price=1) is solved: the first player wins 0.1071
}
