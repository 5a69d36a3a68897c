//go:build race

package engine_test

// raceDetector makes sync.Pool drop what it holds.
const raceDetector = true
