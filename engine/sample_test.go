package engine_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game/builtin"
)

// OpenSpiel's external sampling reaches 0.12 to 0.14.
func TestExternalSamplingOnLeduc(t *testing.T) {
	skipIfShort(t)
	of := compiled(t, "leduc_poker")
	for threads, most := range map[int]float64{1: 0.13, 2: 0.13, 8: 0.15} {
		mean := 0.0
		for seed := range uint64(4) {
			opts := engine.GameOptions{Options: engine.Options{Method: engine.External, Iterations: 100_000, Threads: threads}, Seed: seed}
			mean += solvedTree(t, of, opts).Solutions[0].NashConv / 4
		}
		if !(mean <= most) {
			t.Errorf("%d threads reach a NashConv of %v, want at most %v", threads, mean, most)
		}
	}
}

func TestTheSeedDecidesSampling(t *testing.T) {
	of := compiled(t, "goofspiel(num_cards=4,imp_info=True,points_order=descending)")
	for _, opts := range []engine.Options{{Method: engine.External, Threads: 1}, {Method: engine.Outcome, Threads: 3}} {
		opts.Iterations = 20_000
		sample := func(seed uint64) engine.GameSolution {
			return solvedTree(t, of, engine.GameOptions{Options: opts, Seed: seed}).Solutions[0]
		}
		if first := sample(1); !reflect.DeepEqual(first, sample(1)) || reflect.DeepEqual(first, sample(2)) || first.Iterations != 20_000 || !(first.NashConv < 0.5) {
			t.Errorf("%+v: seed 1 gives %+v and then %+v, and seed 2 %+v", opts, first.Score, sample(1).Score, sample(2).Score)
		}
	}
}

func TestSamplingATreeTooLargeToEnumerate(t *testing.T) {
	g := must(builtin.Load("goofspiel(imp_info=True)"))(t)
	result := must(engine.SolveGame(t.Context(), g, with(engine.Options{Method: engine.Outcome, Iterations: 300})))(t)
	policy, s := must(result.Policy(t.Context(), 0))(t), result.Solutions[0]
	if result.Tree != nil || !math.IsNaN(s.NashConv) || s.Status != engine.Solved || !s.Promised || !policy.Partial ||
		len(policy.Players[1]) != result.Infosets[1] || result.Infosets[1] < 3000 {
		t.Errorf("%+v, with %v information sets", s, result.Infosets)
	}
	// One iteration of external sampling would try 12! lines.
	result = must(engine.SolveGame(t.Context(), g, with(engine.Options{Method: engine.External, Time: 20 * time.Millisecond})))(t)
	if s := result.Solutions[0]; s.Iterations != 0 || s.Status != engine.Missed {
		t.Errorf("external sampling is %v after %d iterations", s.Status, s.Iterations)
	}
}
