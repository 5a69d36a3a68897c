package tensor_test

import (
	"testing"

	"github.com/matrixgame/matrixgame/tensor"
)

func TestOnlyLargeBatchesOfSearchesSuitAGPU(t *testing.T) {
	for _, c := range []struct {
		trees, threads int
		gpuWins        bool
	}{{1, 1, false}, {256, 1, false}, {16384, 1, true}, {16384, 32, false}} {
		job := tensor.Job{Kind: tensor.Searching, Search: tensor.SearchJob{Trees: c.trees, Simulations: 100, Width: 7}}
		if cpu, gpu := tensor.BuiltInProfile(nil).Estimate(job, c.threads, false); gpu < cpu != c.gpuWins {
			t.Errorf("%+v: %v s on the CPU and %v s on the GPU", c, cpu, gpu)
		}
	}
}
