// Command cardgame brings a game of its own, solves it, and sweeps one of its parameters.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game"
)

func main() {
	var games []game.Game
	for _, price := range []float64{0, 0.25, 0.5, 1} {
		games = append(games, Swap{Cards: 8, Price: price})
	}
	ctx := context.Background()
	result, err := engine.SolveGames(ctx, games, engine.GameOptions{Options: engine.Options{Exploitability: 1e-6}})
	if err != nil {
		log.Fatal(err)
	}
	for k, solution := range result.Solutions {
		policy, err := result.Policy(ctx, k)
		if err != nil {
			log.Fatal(err)
		}
		swaps := 0.0
		for card := range 8 {
			swaps += policy.Players[0][fmt.Sprint(card)].Probabilities[swap] / 8
		}
		fmt.Printf("%s is %s: the first player wins %.4f, and swaps %.0f%% of its cards\n", policy.Game, solution.Status, solution.Values[0], 100*swaps)
	}
}
