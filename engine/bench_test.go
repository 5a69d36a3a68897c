package engine_test

import (
	"fmt"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/internal/families"
	"github.com/matrixgame/matrixgame/tensor"
)

func benchmarkSolve(b *testing.B, family families.Family, count, rows, cols int, method engine.Method) {
	games, err := tensor.Of(family.Games(1, count, rows, cols), count, rows, cols)
	if err != nil {
		b.Fatal(err)
	}
	device, err := tensor.Open("cpu", 1)
	if err != nil {
		b.Fatal(err)
	}
	var result engine.Result
	for b.Loop() {
		if err := engine.SolveInto(b.Context(), &result, games, engine.Options{Method: method, Device: device}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "games/s")
	b.ReportMetric(float64(result.Repaired), "repaired")
}

func BenchmarkRMPlus(b *testing.B) {
	for _, size := range []int{3, 6, 10, 14, 16, 20, 24, 32, 50, 100, 300} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			benchmarkSolve(b, families.Uniform(), max(8, 4_000_000/(size*size+2000)/(1+size/30)), size, size, engine.RMPlus)
		})
	}
}

func BenchmarkFamilies(b *testing.B) {
	for _, size := range []int{12, 40, 150} {
		for _, family := range families.All() {
			b.Run(fmt.Sprintf("%s/%d", family.Name, size), func(b *testing.B) {
				benchmarkSolve(b, family, 400_000/(size*size), size, size, engine.Simplex)
			})
		}
	}
}
