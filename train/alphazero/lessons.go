package alphazero

import (
	"fmt"
	"math"
	"slices"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/mcts"
	"github.com/matrixgame/matrixgame/nn"
)

// trust is the share of a position's value target that comes from the next position's. The rest is its own
// search's value, which knows less than the game's end but is not misled by the exploring moves between.
const trust = 0.8

// softening is the power to which a search's policy is raised. That policy is the prior times a function
// of the values, so without it the prior would sharpen for ever, and no search could overrule it.
const softening = 0.6

// lessons gathers the samples of one iteration's games.
type lessons struct {
	shape   nn.Shape
	samples nn.Samples
	notes   []note  // [sample]
	places  []int64 // [sample]: its turn and then its game, which is the order of one batch of all the games
	legal   []int
	shares  []float64
}

type note struct {
	bout, player int
	proven       bool
}

func (l *lessons) reset() {
	s := &l.samples
	s.Features, s.Targets, s.Legal, s.Weights, s.Values, l.notes = s.Features[:0], s.Targets[:0], s.Legal[:0], s.Weights[:0], s.Values[:0], l.notes[:0]
	l.places = l.places[:0]
}

// blank adds a sample of zeros, and returns its parts.
func (l *lessons) blank(value float32) (features, targets, legal []float32) {
	s := &l.samples
	last := func(all *[]float32, width int) []float32 {
		*all = memory.Extended(*all, width)
		return slices.Clip((*all)[len(*all)-width:])
	}
	s.Weights, s.Values = append(s.Weights, 1), append(s.Values, value)
	return last(&s.Features, l.shape.Inputs), last(&s.Targets, l.shape.Outputs), last(&s.Legal, l.shape.Outputs)
}

// add records a search, whose value has been scaled.
func (l *lessons) add(bout int, state game.State, r mcts.Result, value float64) {
	features, targets, legal := l.blank(float32(value))
	state.(game.Encoder).Encode(r.Player, features)
	l.legal = state.Actions(r.Player, l.legal[:0])
	l.shares = l.shares[:0]
	for _, action := range l.legal {
		l.shares = append(l.shares, math.Pow(r.Policy[action], softening))
	}
	tree.Normalise(l.shares)
	for a, action := range l.legal {
		targets[action], legal[action] = float32(l.shares[a]), 1
	}
	l.notes = append(l.notes, note{bout, r.Player, r.Proven})
}

// hindsight blends each value with those that followed, given the first player's result in each bout.
func (l *lessons) hindsight(results []float64) {
	for k, n := range slices.Backward(l.notes) {
		sign := float64(1 - 2*n.player) // what one player wins, the other loses
		if value := sign * float64(l.samples.Values[k]); n.proven {
			results[n.bout] = value
		} else {
			results[n.bout] = trust*results[n.bout] + (1-trust)*value
		}
		l.samples.Values[k] = float32(sign * results[n.bout])
	}
}

// reflect adds the image of each sample under each symmetry.
func (l *lessons) reflect(symmetries []game.Symmetry) {
	s, inputs, outputs := &l.samples, l.shape.Inputs, l.shape.Outputs
	for k := range len(s.Weights) {
		for _, symmetry := range symmetries {
			features, targets, legal := l.blank(s.Values[k])
			for from, to := range symmetry.Features {
				features[to] = s.Features[k*inputs+from]
			}
			for from, to := range symmetry.Actions {
				targets[to], legal[to] = s.Targets[k*outputs+from], s.Legal[k*outputs+from]
			}
		}
	}
}

// symmetriesOf lists a game's symmetries but the identity.
func symmetriesOf(g game.Game) ([]game.Symmetry, error) {
	symmetric, ok := g.(game.Symmetric)
	if !ok {
		return nil, nil
	}
	permutes := func(images []int, length int) bool {
		sorted := slices.Compact(slices.Sorted(slices.Values(images)))
		return len(images) == length && len(sorted) == length && sorted[0] == 0 && sorted[length-1] == length-1
	}
	var others []game.Symmetry
	for k, s := range symmetric.Symmetries() {
		if info := g.Info(); !permutes(s.Features, info.Features) || !permutes(s.Actions, info.Actions) {
			return nil, fmt.Errorf("%s: symmetry %d is not a permutation of the %d features and of the %d actions", info.Name, k, info.Features, info.Actions)
		}
		if !slices.IsSorted(s.Features) || !slices.IsSorted(s.Actions) {
			others = append(others, s)
		}
	}
	return others, nil
}
