package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/matrixgame/matrixgame/agent"
	"github.com/matrixgame/matrixgame/agent/arena"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/train"
	"github.com/matrixgame/matrixgame/train/deepcfr"
)

// trainAndPlay trains a bot by Deep CFR, and puts it through the standard suite beside an adaptive agent.
func trainAndPlay(ctx context.Context, w io.Writer, g game.Game) error {
	dir, err := os.MkdirTemp("", "cardgame")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	settings := deepcfr.Settings{Network: train.Network{Hidden: []int{64}, Batch: 512}, Traversals: 2000}
	if _, err := deepcfr.Train(ctx, g, settings, train.Options{Dir: dir, Iterations: 30}); err != nil {
		return err
	}

	room, err := agent.NewRoom(g, agent.Options{})
	if err != nil {
		return err
	}
	defer room.Close()
	trained, err := room.Run(train.Options{Dir: dir})
	if err != nil {
		return err
	}
	adaptive, err := room.Adaptive(ctx, agent.AdaptiveOptions{Budget: 0.01})
	if err != nil {
		return err
	}
	for _, kind := range []agent.Kind{trained, adaptive} {
		trials, err := arena.Suite(ctx, room, kind, arena.Options{Games: 2000, Matches: 10})
		if err != nil {
			return err
		}
		for _, trial := range trials {
			fmt.Fprintf(w, "%s against %s: %+.3f ± %.3f a hand\n", kind.Name, trial.Opponent, trial.Result.Mean, trial.Result.CI95)
		}
	}
	return nil
}
