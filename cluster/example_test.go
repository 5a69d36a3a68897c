package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/matrixgame/matrixgame/cluster"
	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
)

// cards stands for rules that a program has written itself.
type cards struct{ game.Game }

func newCards(string) (game.Game, error) {
	g, err := builtin.Load("kuhn_poker")
	return cards{g}, err
}

func solve(ctx context.Context) (*engine.GameResult, error) {
	opts := cluster.Options{Token: "left out, it is made and kept in a file", Version: "cards 1"}
	coordinator, err := cluster.Listen(ctx, ":0", opts)
	if err != nil {
		return nil, err
	}
	defer coordinator.Close()

	// The same program makes this call on each of the other machines.
	go func() {
		if err := cluster.Work(ctx, coordinator.URL(), cluster.WorkerOptions{Options: opts, Games: newCards}); err != nil {
			log.Fatal(err)
		}
	}()

	g, err := newCards("")
	if err != nil {
		return nil, err
	}
	job, err := coordinator.Open(ctx, g)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	return engine.SolveGame(ctx, g, engine.GameOptions{Options: engine.Options{Method: engine.External, Exploitability: 0.02}, Queue: job})
}

func Example() {
	ctx, cancel := context.WithCancel(context.Background())
	result, err := solve(ctx)
	if cancel(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Solutions[0].Status)
	// Output: solved
}
