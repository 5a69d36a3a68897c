//go:build !amd64 || purego

package halpern

// With no assembly, nothing calls the functions below.
const generated = false

func climbAVX2(_, _, _, _, _ *float32, _ int, _, _, _ float32) (_, _ float32) { return 0, 0 }
func weighAVX2(_, _, _ *float32, _ int, _ float32) (_, _ float32)             { return 0, 0 }
func reflectAVX2(_, _, _, _, _, _ *float32, _ int, _, _, _ float32)           {}
