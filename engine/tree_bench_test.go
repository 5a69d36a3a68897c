package engine_test

import (
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/game/tree"
)

var benchTrees = []struct{ name, game string }{
	{"kuhn3", "kuhn_poker(players=3)"},
	{"leduc", "leduc_poker"},
	{"leduc256", "leduc_poker(raise1=1:3:256)"},
	{"goofspiel5", "goofspiel(num_cards=5,imp_info=True,points_order=descending)"},
	{"blotto", "blotto(coins=20)"},
	{"liars6", "liars_dice"},
	{"liars9", "liars_dice(dice_sides=9)"}, // 42 million histories
}

func BenchmarkCompile(b *testing.B) {
	for _, each := range benchTrees {
		b.Run(each.name, func(b *testing.B) {
			games, err := builtin.Sweep(each.game)
			for err == nil && b.Loop() {
				_, err = tree.CompileVariants(b.Context(), games, tree.Options{Threads: 1})
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

// An operation is a whole solve on one thread. The further figure is for one iteration of one game.
func BenchmarkTree(b *testing.B) {
	for _, each := range benchTrees {
		for _, stop := range []string{"budget", "tolerance"} {
			b.Run(each.name+"/"+stop, func(b *testing.B) {
				t, opts := compiled(b, each.game), with(engine.Options{Method: engine.RMPlus, Threads: 1})
				if opts.Iterations = min(1000, max(10, 1e8/t.Histories)); stop == "tolerance" {
					opts.Tol = engine.DefaultRegretTol
				}
				iterations, seconds := 0, 0.0
				for b.Loop() {
					result := solvedTree(b, t, opts)
					for _, s := range result.Solutions {
						iterations += s.Iterations
					}
					seconds += result.Elapsed.Seconds()
				}
				b.ReportMetric(1e6*seconds/float64(iterations), "µs/iteration")
			})
		}
	}
}

func BenchmarkSample(b *testing.B) {
	for _, each := range []struct {
		game       string
		iterations int
	}{{"leduc_poker", 1_000_000}, {"leduc_poker(players=4)", 100_000}} {
		text, iterations := each.game, each.iterations
		for _, method := range []engine.Method{engine.External, engine.Outcome} {
			b.Run(text+"/"+string(method), func(b *testing.B) {
				g, err := builtin.Load(text)
				seconds := 0.0
				for err == nil && b.Loop() {
					var result *engine.GameResult
					if result, err = engine.SolveGame(b.Context(), g, with(engine.Options{Method: method, Iterations: iterations})); err == nil {
						seconds += result.Elapsed.Seconds()
					}
				}
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(b.N*iterations)/seconds, "iterations/s")
			})
		}
	}
}
