// Command cardgame brings a game of its own. It solves it at several prices, trains a bot, and plays it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game"
)

func main() {
	ctx := context.Background()
	if err := sweep(ctx); err != nil {
		log.Fatal(err)
	}
	if err := trainAndPlay(ctx, os.Stdout, Swap{Cards: 8, Price: 0.5}); err != nil {
		log.Fatal(err)
	}
}

func sweep(ctx context.Context) error {
	var games []game.Game
	for _, price := range []float64{0, 0.25, 0.5, 1} {
		games = append(games, Swap{Cards: 8, Price: price})
	}
	result, err := engine.SolveGames(ctx, games, engine.GameOptions{Options: engine.Options{Exploitability: 1e-6}})
	if err != nil {
		return err
	}
	for k, solution := range result.Solutions {
		fmt.Printf("%s is %s: the first player wins %.4f\n", games[k].Info().Name, solution.Status, solution.Values[0])
	}
	return nil
}
