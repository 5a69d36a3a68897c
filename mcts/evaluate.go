package mcts

import (
	"context"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

// An Evaluator guesses at the leaves of a search. Several goroutines call it at once, each with a
// batch of its own. What it writes for a leaf should depend on that leaf alone.
type Evaluator interface {
	Evaluate(batch *Batch) error
}

// A Batch is leaves in which a player is to move.
type Batch struct {
	States  []game.State // [leaf]; the evaluator may change them, and must not keep them
	Players []int        // [leaf]: who is to move; 0 in a simultaneous move
	Seeds   []uint64     // [leaf], for any randomness

	// Logits [leaf, action] arrive as zeros, which make a uniform prior. Those of illegal actions
	// are ignored.
	Logits []float32
	// Values [leaf] are for the player: -1 is its worst payoff and 1 its best. See [Searcher.Scale].
	Values []float32

	ctx    context.Context
	movers []mover // one for each thread that the batch may use
	memo   memo
}

// Rollouts values a leaf by one random game, and has no prior. It uses [game.Finisher] if it can.
type Rollouts struct{}

// Evaluate implements Evaluator.
func (Rollouts) Evaluate(b *Batch) error {
	const grain = 64 // leaves that are worth waking a thread for
	if len(b.movers) == 1 || len(b.States) < 2*grain {
		return b.rollOut(0, 0, len(b.States))
	}
	return parallel.For(b.ctx, len(b.movers), len(b.States), grain, b.rollOut)
}

func (b *Batch) rollOut(thread, from, to int) error {
	m := &b.movers[thread]
	for k := from; k < to; k++ {
		s, random := b.States[k], stream(b.Seeds[k])
		if finisher, ok := s.(game.Finisher); ok {
			finisher.Finish(b.Seeds[k])
		} else if err := m.playOut(s, &random); err != nil {
			return err
		}
		value, err := m.outcome(s)
		if err != nil {
			return err
		}
		b.Values[k] = value * float32(1-2*b.Players[k])
	}
	return nil
}

func row[T any](s []T, k, width int) []T { return s[k*width : (k+1)*width] }
