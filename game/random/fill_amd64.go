//go:build !purego

package random

import "golang.org/x/sys/cpu"

// fillWide writes the games from first on, as a Source would, if the processor can do that eight
// payoffs at a time:
//
//	game[i] = float64(int64(mix(state + (i+1)·gamma)) >> 11) · 2⁻⁵²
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
