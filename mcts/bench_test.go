package mcts_test

import (
	"fmt"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/mcts"
)

func benchmark(b *testing.B, g game.Game, count, moves int, o mcts.Options) {
	o.Device = open(b, "cpu", 1)
	s, batch, simulations := searcher(b, g, o), randomPositions(g, count, moves, 2), 0
	for b.Loop() {
		for k, r := range search(b, s, batch) {
			simulations += r.Simulations
			batch[k].Key++
		}
	}
	b.ReportMetric(float64(simulations)/b.Elapsed().Seconds(), "simulations/s")
}

func BenchmarkRollouts(b *testing.B) {
	four := load(b, "connect_four")
	b.Run("connect_four", func(b *testing.B) { benchmark(b, four, 16, 4, mcts.Options{}) })
	b.Run("gumbel", func(b *testing.B) { benchmark(b, four, 16, 4, mcts.Options{Method: mcts.Gumbel}) })
	b.Run("generic", func(b *testing.B) { benchmark(b, plain{four}, 16, 4, mcts.Options{}) })
	b.Run("tic_tac_toe", func(b *testing.B) { benchmark(b, load(b, "tic_tac_toe"), 16, 0, mcts.Options{}) })
	b.Run("goofspiel", func(b *testing.B) { benchmark(b, load(b, "goofspiel(num_cards=6)"), 4, 1, mcts.Options{}) })
}

func BenchmarkNetwork(b *testing.B) {
	g := load(b, "connect_four")
	evaluator := network(b, open(b, "cpu", 1), g, 256, 256)
	for _, c := range []struct {
		method                 mcts.Method
		positions, simulations int
	}{{mcts.Gumbel, 256, 64}, {mcts.PUCT, 256, 64}, {mcts.PUCT, 37, 64}, {mcts.PUCT, 3, 64}, {mcts.PUCT, 1, 64}, {mcts.PUCT, 1, 600}, {mcts.PUCT, 1, 10_000}, {mcts.PUCT, 64, 600}} {
		b.Run(fmt.Sprintf("%s/%dx%d", c.method, c.positions, c.simulations), func(b *testing.B) {
			benchmark(b, g, c.positions, 4, mcts.Options{Method: c.method, Simulations: c.simulations, Evaluator: evaluator})
		})
	}
}
