package deepcfr

import (
	"github.com/cespare/xxhash/v2"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/keys"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// A table is the information sets with a choice that some traversals have met, for one player. It
// caches the network's answers, and merges the samples.
type table struct {
	shape nn.Shape
	keys  keys.Table
	known int // the first so many have their strategy

	features []float32 // [entry, Inputs]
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
	t.known, t.starts = 0, append(t.starts[:0], 0)
	t.features, t.actions, t.shares, t.regrets, t.visits = t.features[:0], t.actions[:0], t.shares[:0], t.regrets[:0], t.visits[:0]
}

// push adds the entry of the key that has just been added.
func (t *table) push(s game.State, player int, actions []int) error {
	if err := tree.CheckActions(actions, player, t.shape.Outputs); err != nil {
		return err
	}
	t.features = memory.Extended(t.features, t.shape.Inputs)
	features := t.features[len(t.features)-t.shape.Inputs : len(t.features) : len(t.features)]
	s.(game.Encoder).Encode(player, features)
	t.actions, t.shares, t.regrets = append(t.actions, actions...), memory.Extended(t.shares, len(actions)), memory.Extended(t.regrets, len(actions))
	t.starts, t.visits = append(t.starts, len(t.actions)), append(t.visits, 0)
	return nil
}

func (t *table) span(entry int) (from, to int) { return t.starts[entry], t.starts[entry+1] }

// consult gives the new entries their strategies, in one batch. A nil model plays uniformly.
func (t *table) consult(model nn.Model) error {
	count, width := len(t.visits)-t.known, t.shape.Outputs
	t.outputs = memory.Extended(t.outputs[:0], count*width)
	if model != nil && count > 0 {
		if err := model.Evaluate(t.features[t.known*t.shape.Inputs:], t.outputs, nil); err != nil {
			return err
		}
		if err := train.CheckFinite(t.outputs); err != nil {
			return err
		}
	}
	for k := range count {
		if from, to := t.span(t.known + k); model == nil {
			tree.Normalise(t.shares[from:to])
		} else {
			train.MatchRegrets(t.shares[from:to], t.actions[from:to], t.outputs[k*width:])
		}
	}
	t.known += count
	return nil
}

// samples lists the entries that have been visited, with their mean regrets in a unit or, if that is 0,
// their strategies. The list lasts until the next call.
func (t *table) samples(unit float64) []arrival {
	width := t.shape.Outputs
	t.legal, t.targets, t.arrivals = memory.Extended(t.legal[:0], len(t.visits)*width), memory.Extended(t.targets[:0], len(t.visits)*width), t.arrivals[:0]
	for entry, count := range t.visits {
		if count == 0 {
			continue
		}
		a := arrival{
			hash: xxhash.Sum64(t.keys.Key(entry)), count: count, features: t.features[entry*t.shape.Inputs:][:t.shape.Inputs],
			legal: t.legal[entry*width:][:width], targets: t.targets[entry*width:][:width],
		}
		for from, to := t.span(entry); from < to; from++ {
			target := t.shares[from]
			if unit > 0 {
				target = t.regrets[from] / (count * unit)
			}
			a.legal[t.actions[from]], a.targets[t.actions[from]] = 1, float32(target)
		}
		t.arrivals = append(t.arrivals, a)
	}
	return t.arrivals
}
