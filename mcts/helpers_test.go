package mcts_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/mcts"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
)

var methods = []mcts.Method{mcts.PUCT, mcts.Gumbel}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, text string) game.Game {
	t.Helper()
	g, err := builtin.Load(text)
	must(t, err)
	return g
}

func open(t testing.TB, name string, threads int) *tensor.Device {
	t.Helper()
	device, err := tensor.Open(name, threads)
	must(t, err)
	t.Cleanup(func() { must(t, device.Close()) })
	return device
}

func searcher(t testing.TB, g game.Game, o mcts.Options) *mcts.Searcher {
	t.Helper()
	s, err := mcts.New(g, o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// search returns results that outlast the next search.
func search(t testing.TB, s *mcts.Searcher, positions []mcts.Position) []mcts.Result {
	t.Helper()
	results, err := s.Search(t.Context(), positions)
	must(t, err)
	results = slices.Clone(results)
	for k := range results {
		results[k].Visits, results[k].Policy = slices.Clone(results[k].Visits), slices.Clone(results[k].Policy)
	}
	return results
}

func network(t testing.TB, device *tensor.Device, g game.Game, hidden ...int) mcts.Evaluator {
	t.Helper()
	n, err := nn.New(device, nn.Config{Inputs: g.Info().Features, Hidden: hidden, Outputs: g.Info().Actions, Value: true}, 1)
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return mcts.Network(n.Evaluate)
}

func after(g game.Game, moves ...int) game.State {
	s := g.Start()
	for _, move := range moves {
		s.Play(move)
	}
	return s
}

// randomPositions are so many moves into the game, unless it ends before. None may be simultaneous.
func randomPositions(g game.Game, count, moves int, seed uint64) []mcts.Position {
	random, positions := rand.New(rand.NewPCG(seed, 0)), make([]mcts.Position, count)
	for k := range positions {
		s := g.Start()
		for move := 0; move < moves && s.Turn() != game.Terminal; move++ {
			actions := s.Actions(s.Turn(), nil)
			s.Play(actions[random.IntN(len(actions))])
		}
		positions[k] = mcts.Position{State: s}
	}
	return positions
}

func sum(visits []int) (total int) {
	for _, n := range visits {
		total += n
	}
	return total
}

// plain hides a game's optional interfaces, and so is a game as a user would first write it.
type plain struct{ game.Game }

func (g plain) Start() game.State { return &plainState{g.Game.Start()} }

type plainState struct{ game.State }

func (s *plainState) CopyFrom(other game.State) { s.State.CopyFrom(other.(*plainState).State) }
