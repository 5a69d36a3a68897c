package deepcfr

import (
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/keys"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// A table is the information sets with a choice that some traversals have met, for one player. It
// caches the network's answers, and merges the samples.
type table struct {
	shape  nn.Shape
	stored int // the numbers that features take in a reservoir: fewer than Inputs if they are packed
	keys   keys.Table
	known  int // the first so many have their strategy

	fresh    []float32 // [entry from known on, Inputs]
	features []float32 // [entry before known, stored]
	starts   []int     // [entry+1] in what follows
	actions  []int
	shares   []float64 // the current strategy
	regrets  []float64 // summed over the visits; only the learner has any
	visits   []float64 // [entry]

	outputs, legal, targets []float32 // [entry, Outputs]
	arrivals                []arrival
}

func (t *table) reset() {
	t.keys.Reset()
	t.known, t.starts, t.fresh, t.outputs = 0, append(t.starts[:0], 0), t.fresh[:0], t.outputs[:0]
	t.features, t.actions, t.shares, t.regrets, t.visits = t.features[:0], t.actions[:0], t.shares[:0], t.regrets[:0], t.visits[:0]
}

// push adds the entry of the key that has just been added.
func (t *table) push(s game.State, player int, actions []int) error {
	if err := tree.CheckActions(actions, player, t.shape.Outputs); err != nil {
		return err
	}
	t.fresh = memory.Extended(t.fresh, t.shape.Inputs)
	s.(game.Encoder).Encode(player, slices.Clip(t.fresh[len(t.fresh)-t.shape.Inputs:]))
	t.actions, t.shares, t.regrets = append(t.actions, actions...), memory.Extended(t.shares, len(actions)), memory.Extended(t.regrets, len(actions))
	t.starts, t.visits = append(t.starts, len(t.actions)), append(t.visits, 0)
	return nil
}

func (t *table) span(entry int) (from, to int) { return t.starts[entry], t.starts[entry+1] }

// consult gives the new entries their strategies, in one batch. A nil model plays uniformly.
func (t *table) consult(model nn.Model) error {
	count, width := len(t.visits)-t.known, t.shape.Outputs
	t.outputs = memory.Extended(t.outputs, count*width)
	outputs := t.outputs[t.known*width:]
	if model != nil && count > 0 {
		if err := model.Evaluate(t.fresh, outputs, nil); err != nil {
			return err
		}
		if err := train.CheckFinite(outputs); err != nil {
			return err
		}
	}
	for k := range count {
		if from, to := t.span(t.known + k); model == nil {
			tree.Normalise(t.shares[from:to])
		} else {
			train.MatchRegrets(t.shares[from:to], t.actions[from:to], outputs[k*width:])
		}
	}
	return t.store(count)
}

var errNotBinary = errors.New("the game is a game.Binary, but has a feature that is neither 0 nor 1")

func (t *table) packed() bool { return t.stored < t.shape.Inputs }

// store makes the fresh entries known.
func (t *table) store(count int) error {
	if !t.packed() {
		t.features = append(memory.Roomy(t.features, len(t.fresh)), t.fresh...)
	} else {
		t.features = memory.Extended(t.features, count*t.stored)
		for k := range count {
			if !nn.Pack(t.row(t.known+k), t.fresh[k*t.shape.Inputs:][:t.shape.Inputs]) {
				return errNotBinary
			}
		}
	}
	t.known, t.fresh = t.known+count, t.fresh[:0]
	return nil
}

func (t *table) row(entry int) []float32 { return t.features[entry*t.stored:][:t.stored] }

// identify names an entry's row in a reservoir. Packed features are short enough to serve, so that sets
// which no network could tell apart share a row.
func (t *table) identify(entry int, legal []float32) uint64 {
	if t.packed() {
		return xxhash.Sum64(kernels.Bytes(t.row(entry))) + 3*xxhash.Sum64(kernels.Bytes(legal))
	}
	return xxhash.Sum64(t.keys.Key(entry))
}

// samples lists the entries that have been visited, with their regrets by a recipe or, if that is the
// zero one, their strategies. The list lasts until the next call.
func (t *table) samples(by recipe) []arrival {
	width := t.shape.Outputs
	t.legal, t.targets, t.arrivals = memory.Extended(t.legal[:0], len(t.visits)*width), memory.Extended(t.targets[:0], len(t.visits)*width), t.arrivals[:0]
	for entry, count := range t.visits {
		if count == 0 {
			continue
		}
		a := arrival{count: count, features: t.row(entry), legal: t.legal[entry*width:][:width], targets: t.targets[entry*width:][:width]}
		for from, to := t.span(entry); from < to; from++ {
			target := t.shares[from]
			if by.unit > 0 {
				target = t.regrets[from]/(count*by.unit) + by.carry*float64(max(0, t.outputs[entry*width+t.actions[from]]))
			}
			a.legal[t.actions[from]], a.targets[t.actions[from]] = 1, float32(target)
		}
		a.hash = t.identify(entry, a.legal)
		t.arrivals = append(t.arrivals, a)
	}
	return t.arrivals
}
