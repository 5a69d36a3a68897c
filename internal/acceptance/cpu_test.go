package acceptance

import (
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

// testCPU solves every workload in full on each instruction set.
func (h *harness) testCPU(t *testing.T) {
	x := &cpu.X86
	avx2 := x.HasAVX2 && x.HasFMA && x.HasBMI1
	for _, isa := range []struct {
		name      string
		supported bool
	}{
		{"portable", true},
		{"avx2", avx2},
		{"avx512", avx2 && x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL},
	} {
		t.Run(isa.name, func(t *testing.T) {
			if !isa.supported {
				t.Skipf("this CPU lacks %s", isa.name)
			}
			h.solveAndJudge(t, append(os.Environ(), "MATRIXGAME_ISA="+isa.name), "cpu", slices.Concat(h.hard, h.speed))
		})
	}
}
