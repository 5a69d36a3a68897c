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
	result, err := engine.SolveGames(context.Background(), games, engine.GameOptions{Options: engine.Options{Exploitability: 1e-6}})
	if err != nil {
		log.Fatal(err)
	}
	for k, solution := range result.Solutions {
		fmt.Printf("%s is %s: the first player wins %.4f\n", games[k].Info().Name, solution.Status, solution.Values[0])
	}
}
