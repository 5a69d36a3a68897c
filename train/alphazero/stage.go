package alphazero

import (
	"cmp"
	"context"
	"slices"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/mcts"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// A stage is all that self-play needs, in a trainer or on a worker.
type stage struct {
	game     game.Game
	model    nn.Model
	explorer *mcts.Searcher
	lessons  lessons
}

func (s *stage) evaluator() mcts.Evaluator {
	return mcts.Network(func(features, logits, values []float32) error {
		err := s.model.Evaluate(features, logits, values)
		return cmp.Or(err, train.CheckFinite(values))
	})
}

// exploring gives the explorer's options.
func (s *stage) exploring(simulations int) mcts.Options {
	return mcts.Options{Method: mcts.Gumbel, Simulations: simulations, Evaluator: s.evaluator()}
}

// resultOf is what a player has won, from -1 to 1.
func (s *stage) resultOf(b *bout, player int) (float64, error) {
	payoffs := b.state.Payoffs(nil)
	if err := tree.CheckPayoffs(payoffs, len(b.seats)); err != nil {
		return 0, err
	}
	return s.explorer.Scale(player, payoffs[player]), nil
}

// play makes the lessons of some of an iteration's games. Each game's depend on its number alone.
func (s *stage) play(ctx context.Context, keys train.Network, iteration, from, to int) (err error) {
	bouts, seats := make([]*bout, to-from), slices.Repeat([]*mcts.Searcher{s.explorer}, s.game.Info().Players)
	for k := range bouts {
		bouts[k] = newBout(s.game, keys.Key(iteration, from+k), seats)
		if err := bouts[k].open(s.game); err != nil {
			return err
		}
	}
	s.lessons.reset()
	if err := playOut(ctx, bouts, seats[:1], true, func(k int, r mcts.Result) {
		s.lessons.add(k, bouts[k].state, r, s.explorer.Scale(r.Player, r.Value))
		s.lessons.places = append(s.lessons.places, int64(bouts[k].turns)<<32|int64(from+k))
	}); err != nil {
		return err
	}
	results := make([]float64, len(bouts))
	for k, b := range bouts {
		if results[k], err = s.resultOf(b, 0); err != nil {
			return err
		}
	}
	s.lessons.hindsight(results)
	return nil
}
