package engine_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/tensor"
)

func ExampleSolveMatrix() {
	a := mat.NewDense(2, 2, []float64{3, -1, -2, 1})
	s, err := engine.SolveMatrix(context.Background(), a, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("row %.3f, col %.3f, value %.3f\n", s.Row, s.Col, s.Value)
	// Output: row [0.429 0.571], col [0.286 0.714], value 0.143
}

// Each player picks one of a million numbers, and the row player wins the square of their distance.
func ExampleSolveFunction() {
	const count = 1_000_001
	payoff := func(row, col int) float64 { return float64((row-col)*(row-col)) / 1e12 }
	result, err := engine.SolveFunction(context.Background(), count, count, payoff, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	s := result.Game(0)
	fmt.Printf("%v: the ends get %.2f and %.2f, and the value is %.4f\n", s.Status, s.Row[0], s.Row[count-1], s.Value)
	// Output: solved: the ends get 0.50 and 0.50, and the value is 0.2500
}

func ExampleSolve() {
	games, err := tensor.Of([]float32{
		3, -1, -2, 1,
		4, 2, 1, 0,
	}, 2, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	result, err := engine.Solve(context.Background(), games, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %v\n", result.Value, result.Status)
	// Output: [0.143 2.000] [solved solved]
}

// A loop that solves batch after batch keeps its device, its memory and its result.
func ExampleSolveInto() {
	device, err := tensor.Open(tensor.Auto, 0)
	if err != nil {
		log.Fatal(err)
	}
	games, err := tensor.Pinned[float64](device, 1000, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	var result engine.Result
	for round := 1.0; round <= 2; round++ {
		copy(games.Data(), []float64{round, 0, 0, round})
		if err := engine.SolveInto(context.Background(), &result, games, engine.Options{Device: device}); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", result.Value[0])
	}
	if err := device.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0.50
	// 1.00
}

func ExampleSolveGame() {
	ctx := context.Background()
	kuhn, err := builtin.Load("kuhn_poker")
	if err != nil {
		log.Fatal(err)
	}
	result, err := engine.SolveGame(ctx, kuhn, engine.GameOptions{Options: engine.Options{Exploitability: 1e-8}})
	if err != nil {
		log.Fatal(err)
	}
	policy, err := result.Policy(ctx, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the first player wins %.4f\n", result.Solutions[0].Values[0])
	fmt.Printf("with the middle card, the second folds or calls a bet: %.3f\n", policy.Players[1]["1b"].Probabilities)
	// Output:
	// the first player wins -0.0556
	// with the middle card, the second folds or calls a bet: [0.667 0.333]
}
