package tensor_test

import (
	"testing"

	"github.com/matrixgame/matrixgame/tensor"
)

func TestOnlyLargeEndgamesAreWorthStartingAGPU(t *testing.T) {
	p := tensor.BuiltInProfile(nil)
	for cells, want := range map[int]bool{100_000: false, 5_000_000: false, 200_000_000: true} {
		cpu, gpu := p.Estimate(tensor.Job{Kind: tensor.Endgames, Endgame: tensor.EndgameJob{Cells: cells, Iterations: 200}}, 4, false)
		if cpu-gpu > p.ColdStart != want {
			t.Errorf("%d cells take %v s, and on the GPU %v", cells, cpu, gpu)
		}
	}
}
