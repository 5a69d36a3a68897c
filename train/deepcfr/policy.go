package deepcfr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// A Policy is the answer of a run. It comes from the saved networks alone. It is not safe for
// concurrent use.
type Policy struct {
	shape   nn.Shape
	players []mixture
	loader  *train.Loader
}

// Load reads the policy in a run folder, for a game with the same players, features and actions as the
// run's. Of the options it uses Dir, Device and NewModel.
func Load(g game.Game, opts train.Options) (_ *Policy, err error) {
	if err := checkGame(g); err != nil {
		return nil, err
	}
	loader, err := train.NewLoader(opts, Algorithm)
	if err != nil {
		return nil, err
	}
	p := &Policy{shape: shapeOf(g), players: make([]mixture, g.Info().Players), loader: loader}
	var settings Settings
	err = json.Unmarshal(loader.Settings, &settings)
	for player := 0; player < len(p.players) && err == nil; player++ {
		m := &p.players[player]
		if !settings.Single {
			m.model, _, err = loader.Model(role(policyKind, player), p.shape)
			continue
		}
		var file nn.File
		if m.model, file, err = loader.Model(role(advantageKind, player), p.shape); err == nil {
			m.replay, _ = m.model.(*nn.Network)
			err = m.fromFile(file)
		}
	}
	if err == nil {
		err = p.Begin(make([]float64, len(p.players)))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Game is the name of the game that the policy was trained on.
func (p *Policy) Game() string { return p.loader.Game }

// Close frees the networks.
func (p *Policy) Close() error { return p.loader.Close() }

// Begin starts a game, given a number from [0, 1) for each player. By that, Single Deep CFR draws the
// network that the player follows to the game's end. Deep CFR has only one.
func (p *Policy) Begin(random []float64) error {
	if len(random) != len(p.players) {
		return fmt.Errorf("there are %d players, but %d random numbers", len(p.players), len(random))
	}
	for player, m := range p.players {
		if m.replay == nil {
			continue
		}
		shares := slices.Clone(m.weights)
		tree.Normalise(shares)
		if err := m.replay.SetParameters(m.snapshot(game.Pick(shares, random[player]))); err != nil {
			return err
		}
	}
	return nil
}

// At returns the mix of a player who is to move.
func (p *Policy) At(s game.State, player int) (game.Mix, error) {
	encoder, encodes := s.(game.Encoder)
	if !encodes || player < 0 || player >= len(p.players) {
		return game.Mix{}, fmt.Errorf("the state has no features for player %d", player)
	}
	mix := game.Mix{Actions: s.Actions(player, nil)}
	if err := tree.CheckActions(mix.Actions, player, p.shape.Outputs); err != nil {
		return mix, err
	}
	features, outputs := make([]float32, p.shape.Inputs), make([]float32, p.shape.Outputs)
	encoder.Encode(player, features)
	err := p.players[player].model.Evaluate(features, outputs, nil)
	mix.Probabilities = make([]float64, len(mix.Actions))
	p.players[player].decide(mix.Probabilities, mix.Actions, outputs)
	return mix, err
}

// decide turns the outputs of the mixture's model into a strategy.
func (m *mixture) decide(shares []float64, actions []int, outputs []float32) {
	if m.replay != nil {
		matchRegrets(shares, actions, outputs)
		return
	}
	most := math.Inf(-1)
	for _, action := range actions {
		most = max(most, float64(outputs[action]))
	}
	for a, action := range actions {
		shares[a] = math.Exp(float64(outputs[action]) - most)
	}
	tree.Normalise(shares)
}

// Tabulate returns the policy [sequence] on the whole of a tree, as engine.EvaluateTree takes it.
func (p *Policy) Tabulate(ctx context.Context, t *tree.Tree) ([]float64, error) {
	if g := t.Variants[0].Game; checkGame(g) != nil || shapeOf(g) != p.shape || t.Players != len(p.players) {
		return nil, fmt.Errorf("the networks do not fit %s", g.Info().Name)
	}
	return (&atlas{tree: t}).tabulate(ctx, p)
}

// An atlas is a tree with the features of its information sets.
type atlas struct {
	tree     *tree.Tree
	infosets [][]tree.Infoset // [player]; nil until they are needed
	features [][]float32      // [player][infoset, Inputs]
	actions  []int            // [sequence]
}

func (a *atlas) chart(ctx context.Context, inputs int) error {
	t := a.tree
	a.infosets, a.features, a.actions = make([][]tree.Infoset, t.Players), make([][]float32, t.Players), nil
	for _, action := range t.Actions {
		a.actions = append(a.actions, int(action))
	}
	return t.Visit(ctx, func(k int, s game.State) error {
		player := t.Infosets[k].Player
		a.infosets[player], a.features[player] = append(a.infosets[player], t.Infosets[k]), extended(a.features[player], inputs)
		s.(game.Encoder).Encode(int(player), slices.Clip(a.features[player][len(a.features[player])-inputs:]))
		return nil
	})
}

// tabulate averages the snapshots' strategies, each weighted by how likely it is to lead there.
func (a *atlas) tabulate(ctx context.Context, p *Policy) ([]float64, error) {
	if a.infosets == nil {
		if err := a.chart(ctx, p.shape.Inputs); err != nil {
			return nil, err
		}
	}
	sums, reach := make([]float64, a.tree.Sequences()), make([]float64, a.tree.Sequences())
	for player, m := range p.players {
		outputs := make([]float32, len(a.infosets[player])*p.shape.Outputs)
		for k := range max(1, len(m.weights)) {
			weight, err := 1.0, ctx.Err()
			if m.replay != nil && err == nil {
				weight, err = m.weights[k], m.replay.SetParameters(m.snapshot(k))
			}
			if err == nil {
				err = m.model.Evaluate(a.features[player], outputs, nil)
			}
			if err == nil {
				err = checkFinite(outputs)
			}
			if err != nil {
				return nil, err
			}
			for i, infoset := range a.infosets[player] {
				from, to, above := infoset.First, infoset.First+infoset.Count, weight
				if infoset.Parent != tree.Empty && m.replay != nil {
					above = reach[infoset.Parent]
				}
				m.decide(reach[from:to], a.actions[from:to], outputs[i*p.shape.Outputs:])
				for s := from; s < to; s++ {
					reach[s] *= above
					sums[s] += reach[s]
				}
			}
		}
	}
	a.tree.Normalise(sums)
	return sums, nil
}

func checkFinite(outputs []float32) error {
	if k := slices.IndexFunc(outputs, func(x float32) bool { return x-x != 0 }); k >= 0 {
		return fmt.Errorf("a network gives %v: %w", outputs[k], nn.ErrNotFinite)
	}
	return nil
}
