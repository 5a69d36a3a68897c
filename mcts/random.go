package mcts

import "github.com/matrixgame/matrixgame/kernels"

// A stream is SplitMix64. Its state is a counter, so that one for each simulation costs nothing.
type stream uint64

const golden = 0x9e3779b97f4a7c15

// Uint64 makes a stream a rand.Source.
func (s *stream) Uint64() uint64 {
	*s += golden
	return kernels.Mix(uint64(*s), -1) // which adds no step of its own
}

// fork returns an independent stream for each label, and leaves s as it is.
func (s stream) fork(label uint64) stream {
	s = stream(s.Uint64() ^ label)
	return stream(s.Uint64())
}

// at is the stream of a node. The counters of any two are far enough apart for the longest rollout.
func (s stream) at(node int) stream { return s + stream(node+1)<<32*golden }

func (s *stream) below(n int) int { return int(s.Uint64() >> 32 * uint64(n) >> 32) }

// uniform is above 0 and below 1.
func (s *stream) uniform() float64 { return (float64(s.Uint64()>>12) + 0.5) * 0x1p-52 }
