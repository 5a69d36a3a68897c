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
	if t.Regrets == Carried {
		t.players[learner].regrets.empty()
	}
	chunk, entries := max(1, int(min(longestChunk, usualEntries/t.crowding[learner]))), 0
	randoms := make([]*rand.Rand, len(t.players))
	for p := range randoms {
		randoms[p] = rand.New(rand.NewPCG(t.Key(iteration, learner, forReservoirs), uint64(p)))
	}
	for first := 0; first < t.Traversals; first += chunk * len(t.workers) {
		busy := t.workers[:min(len(t.workers), (t.Traversals-first+chunk-1)/chunk)]
		err := parallel.For(ctx, len(busy), len(busy), 1, func(_, k, _ int) error {
			return busy[k].run(ctx, t.Key(iteration, learner, forTraversals), first+k*chunk, min(first+(k+1)*chunk, t.Traversals))
		})
		found := 0
		for _, w := range busy {
			found += w.entries()
		}
		if entries += found; err == nil {
			err = parallel.For(ctx, min(len(t.workers), 1+found/wakeEntries), len(t.players), 1, func(_, p, _ int) error {
				return t.collect(busy, p, t.recipe(iteration), randoms[p])
			})
		}
		if err != nil {
			return err
		}
	}
	t.crowding[learner] = float64(entries) / float64(t.Traversals)
	return nil
}

// wakeEntries take several times as long to collect as another thread takes to wake.
const wakeEntries = 4096

// collect adds one player's samples to its reservoir.
func (t *trainer) collect(from []*traverser, p int, by recipe, random *rand.Rand) (err error) {
	for k := 0; k < len(from) && err == nil; k++ {
		if w := from[k]; p == w.learner {
			err = t.players[p].regrets.add(w.tables[p].samples(by), by.weight, random)
		} else if !t.Single {
			err = t.players[p].strategies.add(w.tables[p].samples(recipe{}), by.weight, random)
		}
	}
	return err
}
