package cuda_test

import (
	"testing"

	"github.com/matrixgame/matrixgame/internal/standin"
	"github.com/matrixgame/matrixgame/kernels/conformance"
	"github.com/matrixgame/matrixgame/kernels/cuda"
)

func open(t *testing.T) *cuda.Device {
	t.Helper()
	device, err := cuda.Open(0, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	})
	return device
}

func conform(t *testing.T, quick bool) {
	device := open(t)
	for _, c := range conformance.Cases(quick) {
		if err := c.Run(t.Context(), device); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
	uses, err := device.Kernels()
	if err != nil || len(uses) == 0 {
		t.Fatalf("%d kernels: %v", len(uses), err)
	}
	for _, use := range uses {
		if !use.Used {
			t.Errorf("no case reaches %s", use.Name)
		}
	}
}

// A missing barrier shows in only one of the two orders. The second run also has the shared
// memory of the oldest GPUs that the kernels support, and an odd number of multiprocessors.
func TestConformanceOnStandIn(t *testing.T) {
	for name, env := range map[string][]string{
		"forward": {"MATRIXGAME_STANDIN_ORDER=forward"},
		"reverse": {"MATRIXGAME_STANDIN_ORDER=reverse", "MATRIXGAME_STANDIN_SHARED=98304", "MATRIXGAME_STANDIN_SMS=7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if standin.Run(t, env...) {
				conform(t, true)
			}
		})
	}
}

func TestConformanceOnHardware(t *testing.T) {
	gpus, err := cuda.List()
	if err != nil {
		t.Skip(err)
	}
	conform(t, gpus[0].StandIn())
}
