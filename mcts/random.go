package mcts

// A stream is SplitMix64. Its state is a counter, so that one for each simulation costs nothing.
type stream uint64

const golden = 0x9e3779b97f4a7c15

// Uint64 makes a stream a rand.Source.
func (s *stream) Uint64() uint64 {
	*s += golden
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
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
