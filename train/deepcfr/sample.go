package deepcfr

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

// A chunk is the traversals that share tables: as many as fill usualEntries, up to longestChunk. It does not
// depend on the threads, so no result does.
const usualEntries, longestChunk = 1 << 15, 1024

// probe returns the most entries that one traversal of uniform play adds to the tables, on average.
func probe(ctx context.Context, g game.Game) (crowding float64, err error) {
	const traversals = 32
	w := newTraverser(g)
	for w.learner = range w.players {
		entries := 0
		for k := range traversals {
			if err := w.run(ctx, 0, k, k+1); err != nil {
				return 0, fmt.Errorf("%s: %w", g.Info().Name, err)
			}
			entries += w.entries()
		}
		crowding = max(crowding, float64(entries)/traversals)
	}
	return crowding, nil
}

// sample traverses for one learner, and adds what it finds to the reservoirs.
func (t *trainer) sample(ctx context.Context, iteration, learner int) error {
	for _, w := range t.workers {
		w.learner = learner
		for p, own := range t.players {
			if w.models[p] = nil; own.regrets.len() > 0 {
				w.models[p] = own.advantage
			}
		}
	}
	chunk, entries := max(1, int(min(longestChunk, usualEntries/t.crowding[learner]))), 0
	random := rand.New(rand.NewPCG(t.Key(iteration, learner, forReservoirs), 0))
	for first := 0; first < t.Traversals; first += chunk * len(t.workers) {
		busy := t.workers[:min(len(t.workers), (t.Traversals-first+chunk-1)/chunk)]
		err := parallel.For(ctx, len(busy), len(busy), 1, func(_, k, _ int) error {
			return busy[k].run(ctx, t.Key(iteration, learner, forTraversals), first+k*chunk, min(first+(k+1)*chunk, t.Traversals))
		})
		for _, w := range busy {
			entries += w.entries()
			for p := 0; p < len(t.players) && err == nil; p++ {
				if p == learner {
					err = t.players[p].regrets.add(w.tables[p].samples(t.unit), float64(iteration), random)
				} else if !t.Single {
					err = t.players[p].strategies.add(w.tables[p].samples(0), float64(iteration), random)
				}
			}
		}
		if err != nil {
			return err
		}
	}
	t.crowding[learner] = float64(entries) / float64(t.Traversals)
	return nil
}
