//go:build !amd64 || purego

package gemm

func generated(string) *Set { return nil }
