package mcts_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/mcts"
)

func TestAKeptTreeAddsToTheNextSearch(t *testing.T) {
	g := load(t, "connect_four")
	for _, method := range methods {
		s := searcher(t, g, mcts.Options{Method: method, Simulations: 200, Reuse: true})
		results := twoMoves(t, g, s, []mcts.Position{{State: g.Start()}})
		// The first visit of an edge makes its node.
		if kept := results[0].Visits[results[0].Action] - 1; sum(results[1].Visits) != 200+kept || results[1].Simulations != 200 {
			t.Errorf("%s: %+v does not have %d visits more", method, results[1], kept)
		}
		// One position again and again outgrows the room, and is pruned.
		batch := []mcts.Position{{State: g.Start(), Tree: new(mcts.Tree)}}
		for round := 1; round <= 6; round++ {
			if r := search(t, s, batch)[0]; sum(r.Visits) != 200*round {
				t.Errorf("%s: round %d has %+v", method, round, r)
			}
		}
	}
}

func TestATreeOfAnotherPositionIsNotUsed(t *testing.T) {
	g := load(t, "connect_four")
	options := mcts.Options{Simulations: 100, Reuse: true}
	s, other, state := searcher(t, g, options), searcher(t, load(t, "tic_tac_toe"), options), after(g, 3)
	want := search(t, s, []mcts.Position{{State: state}})
	for name, mislead := range map[string]func(*mcts.Tree){
		"no move": func(*mcts.Tree) {}, "another move": func(tree *mcts.Tree) { tree.Play(2) }, "illegal": func(tree *mcts.Tree) { tree.Play(-4) },
		"a pair": func(tree *mcts.Tree) { tree.Play(3, 3) },
		"another game": func(tree *mcts.Tree) {
			search(t, other, []mcts.Position{{State: load(t, "tic_tac_toe").Start(), Tree: tree}})
			tree.Play(3)
		},
	} {
		tree := new(mcts.Tree)
		search(t, s, []mcts.Position{{State: g.Start(), Tree: tree}})
		mislead(tree)
		if got := search(t, s, []mcts.Position{{State: state, Tree: tree}}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestKeptTreesStaySoundThroughWholeGames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(200) {
		g := boundedMaze{maze{seed: seed, players: 2, depth: 7, chance: seed%3 == 0, scale: 1}}
		s := searcher(t, g, mcts.Options{Method: methods[seed%2], Simulations: 1 + random.IntN(60), Leaves: 1 + random.IntN(4), Outcomes: 13, Reuse: true})
		o, p := oracle{g, map[string]float64{}}, mcts.Position{State: g.Start(), Tree: new(mcts.Tree), Explore: true}
		for p.State.Turn() != game.Terminal {
			r := search(t, s, []mcts.Position{p})[0]
			checkSound(t, o, p.State, r, 1e-5)
			if actions := p.State.Actions(p.State.Turn(), nil); r.Action < 0 || random.IntN(3) == 0 {
				r.Action = actions[random.IntN(len(actions))]
			}
			p.State.Play(r.Action)
			p.Tree.Play(r.Action)
		}
	}
}

func TestATreeFollowsASimultaneousMove(t *testing.T) {
	g := load(t, "goofspiel(num_cards=7,points_order=ascending)")
	s, batch := searcher(t, g, mcts.Options{Simulations: 2000, Reuse: true}), []mcts.Position{{State: g.Start(), Tree: new(mcts.Tree)}}
	search(t, s, batch)
	batch[0].State = bid(g, batch[0].State, 0, 1)
	batch[0].Tree.Play(0, 1)
	if r := search(t, s, batch)[0]; sum(r.Visits) <= 2000 || r.Visits[0] != 0 || r.Visits[1] == 0 {
		t.Errorf("%+v", r)
	}
}
