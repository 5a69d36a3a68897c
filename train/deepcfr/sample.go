package deepcfr

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

// A chunk is the traversals that share tables: as many as fill usualEntries, up to longestChunk or, if that
// is more, one part in fewestChunks. It does not depend on the threads or the workers, so no result does.
const usualEntries, longestChunk, fewestChunks = 1 << 15, 1024, 64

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
	chunk := t.chunk(learner)
	randoms := make([]*rand.Rand, len(t.players))
	for p := range randoms {
		randoms[p] = rand.New(rand.NewPCG(t.Key(iteration, learner, forReservoirs), uint64(p)))
	}
	done, entries, err := t.delegate(ctx, iteration, learner, chunk, randoms)
	if err != nil {
		return err
	}
	for first := done; first < t.Traversals; first += chunk * len(t.workers) {
		busy := t.workers[:min(len(t.workers), (t.Traversals-first+chunk-1)/chunk)]
		err := parallel.For(ctx, len(busy), len(busy), 1, func(_, k, _ int) error {
			return busy[k].run(ctx, t.Key(iteration, learner, forTraversals), first+k*chunk, min(first+(k+1)*chunk, t.Traversals))
		})
		found := 0
		for _, w := range busy {
			found += w.entries()
		}
		if entries += found; err == nil {
			err = t.eachPlayer(ctx, found, func(p int) error { return t.collect(busy, p, t.recipe(iteration), randoms[p]) })
		}
		if err != nil {
			return err
		}
	}
	t.crowding[learner] = float64(entries) / float64(t.Traversals)
	return nil
}

func (t *trainer) chunk(learner int) int {
	long, filling := t.Traversals/fewestChunks, usualEntries/t.crowding[learner]
	if t.atlas != nil && len(t.atlas.Tree.Infosets) <= usualEntries { // no number of traversals fills them
		return max(1, long, int(min(longestChunk, filling)))
	}
	return max(1, int(min(float64(max(longestChunk, long)), filling)))
}

// wakeEntries take several times as long to collect as another thread takes to wake.
const wakeEntries = 4096

// eachPlayer shares the players among as many threads as some entries are worth.
func (t *trainer) eachPlayer(ctx context.Context, entries int, do func(p int) error) error {
	return parallel.For(ctx, min(len(t.workers), 1+entries/wakeEntries), len(t.players), 1, func(_, p, _ int) error { return do(p) })
}

// collect adds one player's samples to its reservoir.
func (t *trainer) collect(from []*traverser, p int, by recipe, random *rand.Rand) (err error) {
	for k := 0; k < len(from) && err == nil; k++ {
		err = t.store(p, from[k].learner, from[k].samples(p, by, t.Single), by, random)
	}
	return err
}

// samples lists the learner's regrets, or another player's strategies if the run keeps those.
func (w *traverser) samples(p int, by recipe, single bool) []arrival {
	switch {
	case p == w.learner:
		return w.tables[p].samples(by)
	case single:
		return nil
	}
	return w.tables[p].samples(recipe{})
}

func (t *trainer) store(p, learner int, arrivals []arrival, by recipe, random *rand.Rand) error {
	switch {
	case p == learner:
		return t.players[p].regrets.add(arrivals, by.weight, random)
	case t.Single:
		return nil
	}
	return t.players[p].strategies.add(arrivals, by.weight, random)
}
