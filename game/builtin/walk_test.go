package builtin_test

import (
	"math/rand/v2"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
)

func load(t testing.TB, text string) game.Game {
	t.Helper()
	g, err := builtin.Load(text)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// after plays a history, with simultaneous moves taken in turns.
func after(g game.Game, history ...int) game.State {
	s := game.InTurns(g).Start()
	for _, action := range history {
		s.Play(action)
	}
	return s
}

// walk visits every history, with the probability of reaching it under uniform play.
func walk(g game.Game, visit func(s game.State, depth int, reach float64)) {
	g = game.InTurns(g)
	var descend func(s game.State, depth int, reach float64)
	descend = func(s game.State, depth int, reach float64) {
		visit(s, depth, reach)
		if s.Turn() == game.Terminal {
			return
		}
		actions, child := s.Actions(s.Turn(), nil), g.Start()
		for i, action := range actions {
			p := 1 / float64(len(actions))
			if s.Turn() == game.Chance {
				p = s.Chances(nil)[i]
			}
			child.CopyFrom(s)
			child.Play(action)
			descend(child, depth+1, reach*p)
		}
	}
	descend(g.Start(), 0, 1)
}

// A census has the field names of openspiel.json.
type census struct {
	Histories      int       `json:"histories"`
	Terminals      int       `json:"terminals"`
	ChanceNodes    int       `json:"chance_nodes"`
	MaxDepth       int       `json:"max_depth"`
	Infosets       []int     `json:"infosets_per_player"`
	InfosetActions []int     `json:"infoset_actions_per_player"`
	UniformValues  []float64 `json:"uniform_values"`
}

func takeCensus(g game.Game) census {
	n := g.Info().Players
	c := census{Infosets: make([]int, n), InfosetActions: make([]int, n), UniformValues: make([]float64, n)}
	seen := map[string]bool{}
	walk(g, func(s game.State, depth int, reach float64) {
		c.Histories++
		c.MaxDepth = max(c.MaxDepth, depth)
		switch player := s.Turn(); player {
		case game.Terminal:
			c.Terminals++
			for p, payoff := range s.Payoffs(nil) {
				c.UniformValues[p] += reach * payoff
			}
		case game.Chance:
			c.ChanceNodes++
		default:
			if key := string(s.Key(player, []byte{byte(player)})); !seen[key] {
				seen[key] = true
				c.Infosets[player]++
				c.InfosetActions[player] += len(s.Actions(player, nil))
			}
		}
	})
	return c
}

// playOut visits the states of one random game.
func playOut(g game.Game, random *rand.Rand, visit func(game.State)) {
	s := after(g)
	for visit(s); s.Turn() != game.Terminal; visit(s) {
		actions := s.Actions(s.Turn(), nil)
		s.Play(actions[random.IntN(len(actions))])
	}
}
