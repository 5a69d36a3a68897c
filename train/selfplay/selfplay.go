// Package selfplay trains two policy networks against each other on a matrix game.
//
// Each network's logits are fitted to themselves plus their exact regrets. That alone, like following
// the payoff's gradient, circles the equilibrium for ever. So the regrets are optimistic, counting their
// last change twice, and the logits are drawn toward their own recent mean. Both damp the circling, and
// neither moves the equilibrium: the networks themselves converge, with no average to keep.
package selfplay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/train"
)

// Algorithm is the name in a run folder.
const Algorithm = "selfplay"

// DefaultIterations is the budget of a run that is given none.
const DefaultIterations = 2000

// Settings decide a run's result. A zero field is that of Defaults, or of the run being resumed. A player
// has one sample, so Memory and Batch do not matter.
type Settings struct {
	train.Network
	// Plain follows the gradient of the payoff instead, for comparison.
	Plain bool `json:"plain,omitzero"`
}

// Defaults are the settings of a run that gives none.
func Defaults() Settings {
	return Settings{Network: train.Network{Seed: new(uint64), Hidden: []int{32}, Blocks: new(0), Memory: 1, Steps: 100, Batch: 1, Rate: 0.01}}
}

// Train runs self-play into a folder, from which train.LoadPolicy takes the policy. It ends as
// train.Run.Loop does. The metric "gap" is the duality gap of the networks' strategies.
func Train(ctx context.Context, g game.Game, settings Settings, opts train.Options) (result *train.Result, err error) {
	if err := cmp.Or(train.CheckGame(g), settings.Validate()); err != nil {
		return nil, err
	}
	t, err := tree.Compile(ctx, g, tree.Options{})
	if err != nil && !errors.Is(err, tree.ErrTooLarge) {
		return nil, err
	} else if err != nil || !isMatrix(t) {
		return nil, fmt.Errorf("%s is not a matrix game, in which two players with opposed payoffs choose once and unseen: train deepcfr or alphazero", g.Info().Name)
	}
	if opts.Iterations == 0 && opts.Time == 0 {
		opts.Iterations = DefaultIterations
	}
	run, err := train.Open(opts, Algorithm, g.Info().Name, &settings, Defaults())
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, run.Close()) }()
	if err := cmp.Or(settings.Validate(), settings.Complete()); err != nil {
		return nil, err
	}
	trainer, err := newTrainer(ctx, run, t, settings)
	if err != nil {
		return nil, err
	}
	return run.Loop(ctx, trainer)
}

func isMatrix(t *tree.Tree) bool {
	return t.Players == 2 && slices.Equal(t.InfosetCounts(), []int{1, 1}) && t.Variants[0].Solvable() && !slices.Contains(t.Leaves, tree.Empty)
}
