//go:build !amd64 || purego

package simd

func generated() []*Set { return nil }
