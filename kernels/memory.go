package kernels

import "github.com/matrixgame/matrixgame/internal/memory"

// Resized returns a slice of length n: s itself if it has the room, and else a new one.
func Resized[T any](s []T, n int) []T {
	if cap(s) >= n {
		return s[:n]
	}
	return memory.Make[T](n)
}
