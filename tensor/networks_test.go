package tensor_test

import (
	"testing"

	"github.com/matrixgame/matrixgame/tensor"
)

func TestOnlyLargeWorkOfNetworksSuitsAGPU(t *testing.T) {
	for _, c := range []struct {
		kind                             tensor.Kind
		parameters, rows, steps, threads int
		gpuWins                          bool
	}{
		{tensor.Learning, 6339, 470, 3000, 2, false}, {tensor.Learning, 6339, 2048, 3000, 1, true}, {tensor.Learning, 6339, 2048, 1, 2, false},
		{tensor.Learning, 100_000, 2048, 1000, 16, true},
		{tensor.Inferring, 90_000, 16, 0, 1, false}, {tensor.Inferring, 90_000, 8192, 0, 2, true}, {tensor.Inferring, 6339, 100_000, 0, 2, false},
	} {
		job := tensor.Job{Kind: c.kind, Network: tensor.NetworkJob{Parameters: c.parameters, Rows: c.rows, Steps: c.steps}}
		// The example is a saved profile that has no curves for networks.
		for _, p := range []*tensor.Profile{tensor.BuiltInProfile(nil), example(t)} {
			if cpu, gpu := p.Estimate(job, c.threads, false); gpu < cpu != c.gpuWins {
				t.Errorf("%+v: %v s on the CPU and %v s on the GPU", c, cpu, gpu)
			}
		}
	}
}
