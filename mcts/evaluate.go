package mcts

import (
	"context"
	"fmt"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/parallel"
	"github.com/matrixgame/matrixgame/kernels"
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

	ctx      context.Context
	movers   []mover // one for each thread that the batch may use
	features []float32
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

// A Network is an Evaluator over a function such as nn.Model's Evaluate. The function reads
// features [leaf, Info.Features], from [game.Encoder], and writes logits [leaf, Info.Actions] and
// values [leaf] for the player to move. Values are clipped to [-1, 1]; there is no tanh.
type Network func(features, logits, values []float32) error

// Evaluate implements Evaluator.
func (f Network) Evaluate(b *Batch) error {
	info := &b.movers[0].Info
	b.features = kernels.Resized(b.features, cap(b.States)*info.Features)[:len(b.States)*info.Features]
	clear(b.features)
	for k, s := range b.States {
		encoder, ok := s.(game.Encoder)
		if !ok || info.Features == 0 {
			return fmt.Errorf("a network needs features, and %s has none: see game.Encoder", info.Name)
		}
		encoder.Encode(b.Players[k], row(b.features, k, info.Features))
	}
	if err := f(b.features, b.Logits, b.Values); err != nil {
		return err
	}
	for k, value := range b.Values {
		b.Values[k] = min(max(value, -1), 1)
	}
	return nil
}

func row[T any](s []T, k, width int) []T { return s[k*width : (k+1)*width] }
