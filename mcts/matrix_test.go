package mcts_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/mcts"
)

func bid(g game.Game, s game.State, first, second int) game.State {
	child := g.Start()
	child.CopyFrom(s)
	child.(game.Joint).PlayAll([]int{first, second})
	return child
}

// exploitability is that of a player who searches afresh at every move of Goofspiel.
func exploitability(t *testing.T, g game.Game, policyAt func(s game.State, player int) []float64) float64 {
	table := game.Policy{Game: g.Info().Name, Players: []map[string]game.Mix{{}, {}}}
	var walk func(s game.State)
	walk = func(s game.State) {
		if s.Turn() == game.Terminal {
			return
		}
		for player := range 2 {
			mix, policy := game.Mix{Actions: s.Actions(player, nil)}, policyAt(s, player)
			for _, action := range mix.Actions {
				mix.Probabilities = append(mix.Probabilities, policy[action])
			}
			table.Players[player][game.InfosetName(s, player)] = mix
		}
		for _, first := range s.Actions(0, nil) {
			for _, second := range s.Actions(1, nil) {
				walk(bid(g, s, first, second))
			}
		}
	}
	walk(g.Start())
	compiled, err := tree.Compile(t.Context(), g, tree.Options{})
	must(t, err)
	probabilities, err := compiled.Flatten(t.Context(), table)
	must(t, err)
	score, err := engine.EvaluateTree(compiled, 0, probabilities)
	must(t, err)
	return score.Exploitability()
}

// A uct node has a bandit for each player, which ignores the other.
type uct struct {
	state       game.State
	actions     [2][]int
	visits, sum [2][5]float64
	children    [5][5]*uct
}

func newUCT(s game.State) *uct {
	return &uct{state: s, actions: [2][]int{s.Actions(0, nil), s.Actions(1, nil)}}
}

func (n *uct) simulate(g game.Game, random *rand.Rand) float64 {
	if n.state.Turn() == game.Terminal {
		return n.state.Payoffs(nil)[0]
	}
	var chosen [2]int
	for p, actions := range n.actions {
		best, spread := math.Inf(-1), 2*math.Log(1+floats.Sum(n.visits[p][:]))
		for _, a := range actions {
			visits := n.visits[p][a] + 1e-9
			if score := n.sum[p][a]/visits + math.Sqrt(spread/visits) + 1e-6*random.Float64(); score > best {
				best, chosen[p] = score, a
			}
		}
	}
	child := &n.children[chosen[0]][chosen[1]]
	if *child == nil {
		*child = newUCT(bid(g, n.state, chosen[0], chosen[1]))
	}
	value := (*child).simulate(g, random)
	for p, a := range chosen {
		n.visits[p][a], n.sum[p][a] = n.visits[p][a]+1, n.sum[p][a]+value*float64(1-2*p)
	}
	return value
}

func TestGoofspielIsNearEquilibriumWhereUCTIsNot(t *testing.T) {
	g, random := load(t, "goofspiel(num_cards=5,points_order=descending)"), rand.New(rand.NewPCG(1, 2))
	ours := func(simulations int, proven bool) float64 {
		s := searcher(t, g, mcts.Options{Simulations: simulations})
		if r := search(t, s, []mcts.Position{{State: g.Start()}})[0]; r.Proven != proven {
			t.Errorf("after %d simulations: %+v", simulations, r)
		}
		return exploitability(t, g, func(state game.State, player int) []float64 {
			return search(t, s, []mcts.Position{{State: state, Player: player}})[0].Policy
		})
	}
	// It has the benefit of mixing by its visits: its most visited move is far more exploitable.
	plain := exploitability(t, g, func(state game.State, player int) []float64 {
		root, simulations := newUCT(state), 1000
		if len(root.actions[0]) == 2 {
			simulations = 200 // for four outcomes
		}
		for range simulations {
			root.simulate(g, random)
		}
		return floats.ScaleTo(make([]float64, 5), 1/float64(simulations), root.visits[player][:])
	})
	partial, whole := ours(1000, false), ours(4100, true)
	t.Logf("exploitability: UCT %.3g, ours %.3g, and with the whole tree %.3g", plain, partial, whole)
	if partial > min(0.1, plain/4) || whole > 1e-6 {
		t.Fail()
	}
}

func TestASimultaneousMoveIsDrawnFromTheEquilibrium(t *testing.T) {
	g, batch := load(t, "matrix_rps"), make([]mcts.Position, 1800)
	for k := range batch {
		batch[k] = mcts.Position{State: g.Start(), Key: uint64(k / 2), Player: k % 2}
	}
	results, pairs := search(t, searcher(t, g, mcts.Options{Simulations: 10}), batch), map[[2]int]int{}
	for k := 0; k < len(results); k += 2 {
		pairs[[2]int{results[k].Action, results[k+1].Action}]++
	}
	for pair, count := range pairs {
		if len(pairs) != 9 || count < 65 || count > 135 {
			t.Errorf("%v is played %d times in 900", pair, count)
		}
	}
}
