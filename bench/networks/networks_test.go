package networks_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/matrixgame/matrixgame/bench/networks"
	"github.com/matrixgame/matrixgame/tensor"
)

func TestOperationsLeaveOutTheGradientOfTheFeatures(t *testing.T) {
	for samples, want := range map[int]float64{0: 2 * 10 * (2*3 + 3*5), 100: 2 * 10 * (2*2*3 + 3*3*5)} {
		if got := (networks.Case{Widths: []int{2, 3, 5}, Rows: 10, Samples: samples}).Operations(); got != want {
			t.Errorf("with %d samples: %v, not %v", samples, got, want)
		}
	}
}

// The flag -cpu sets the threads.
func BenchmarkCases(b *testing.B) {
	for _, c := range networks.Cases() {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			device, err := tensor.Open("cpu", runtime.GOMAXPROCS(0))
			if err != nil {
				b.Fatal(err)
			}
			work, err := c.Prepare(device)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			b.ResetTimer()
			if err := work.Run(b.Context(), b.N); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(c.Operations()*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}
