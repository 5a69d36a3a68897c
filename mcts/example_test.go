package mcts_test

import (
	"context"
	"fmt"
	"log"

	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/mcts"
)

func Example() {
	g, err := builtin.Load("connect_four")
	if err != nil {
		log.Panic(err)
	}
	searcher, err := mcts.New(g, mcts.Options{Simulations: 2000})
	if err != nil {
		log.Panic(err)
	}
	defer searcher.Close()

	// The first player has two stones side by side on the bottom row, with room at both ends.
	state := g.Start()
	for _, column := range []int{1, 1, 2, 2} {
		state.Play(column)
	}
	results, err := searcher.Search(context.Background(), []mcts.Position{{State: state}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(results[0].Action, results[0].Value, results[0].Proven)
	// Output: 3 1 true
}

// Self-play searches many games at once, and keeps each one's tree from move to move.
func ExampleTree() {
	g, err := builtin.Load("tic_tac_toe")
	if err != nil {
		log.Panic(err)
	}
	searcher, err := mcts.New(g, mcts.Options{Method: mcts.Gumbel, Simulations: 5000, Reuse: true})
	if err != nil {
		log.Panic(err)
	}
	defer searcher.Close()

	games := make([]mcts.Position, 3)
	for k := range games {
		games[k] = mcts.Position{State: g.Start(), Key: uint64(k), Explore: true, Tree: new(mcts.Tree)}
	}
	for range 9 {
		results, err := searcher.Search(context.Background(), games)
		if err != nil {
			log.Panic(err)
		}
		for k, r := range results {
			if r.Action >= 0 {
				games[k].State.Play(r.Action)
				games[k].Tree.Play(r.Action)
			}
		}
	}
	for _, p := range games {
		fmt.Println(p.State.Payoffs(nil))
	}
	// Output:
	// [0 0]
	// [0 0]
	// [0 0]
}
