//go:build !amd64 || purego

package random

func fillWide([]float64, int, uint64, int) bool { return false }
