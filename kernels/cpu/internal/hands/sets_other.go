//go:build !amd64 || purego

package hands

func generated(string) *Set { return nil }
