//go:build !purego

package random

import "golang.org/x/sys/cpu"

// fillWide is fill, eight payoffs at a time, if the processor can do that.
func fillWide(dst []float64, cells int, seed uint64, first int) bool {
	if !cpu.X86.HasAVX512DQ {
		return false
	}
	key := mix(seed + gamma)
	for k := range len(dst) / cells {
		fillAVX512(&dst[k*cells], cells, mix(key+gamma*uint64(first+k)))
	}
	return true
}
