//go:build !purego

package halpern

const generated = true
