package kernels

import (
	"math"
	"math/bits"
)

// MostUpdates is the most steps in one Lesson.
const MostUpdates = 256

// A Lesson is a run of training steps on the first Count samples. A step takes the gradient g
// of the weighted mean loss over Rows samples, multiplies it by Shrink, and calls Adam.
type Lesson struct {
	Count, Rows int // 1 ≤ Rows ≤ Count < 2³¹
	// List, if not nil, has Count samples, which stand in for the first Count.
	List []int32
	// Continues promises that List is as it was in the network's last lesson.
	Continues bool

	// A sample's loss is, over the legal actions, Σ (output − target)² or, with CrossEntropy,
	// −Σ target·log softmax(output). A value adds ValueWeight·(value − its target)².
	CrossEntropy bool
	ValueWeight  float32

	Clip         float32 // the greatest norm of a gradient, which may be +Inf
	Beta1, Beta2 float32
	Updates      []Update
}

// An Update is what differs from step to step.
type Update struct {
	Key        uint64  // chooses the minibatch
	Rate       float32 // the learning rate over 1 − Beta1ᵗ
	Correction float32 // 1/√(1 − Beta2ᵗ)
	Keep       float32 // what weight decay leaves of a parameter
	_          float32
}

// The constants of Adam.
const (
	AdamEpsilon = 1e-8
	// LeastMoment is where a moment becomes zero. Those of an idle unit would otherwise decay
	// into subnormal numbers, which many processors take a hundred times as long over.
	LeastMoment = 1e-30
)

// Mix is output n of the SplitMix64 generator that starts from key.
func Mix(key uint64, n int) uint64 {
	z := key + (uint64(n)+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Pick is the sample in a row of a minibatch: each in turn if all fit, and else one drawn with
// replacement.
func (l *Lesson) Pick(key uint64, row int) int {
	sample := uint64(row)
	if l.Rows < l.Count {
		sample, _ = bits.Mul64(Mix(key, row), uint64(l.Count))
	}
	if l.List != nil {
		return int(l.List[min(int(sample), l.Count-1)]) // a prefetch looks past the last row
	}
	return int(sample)
}

// Share turns a sum over a minibatch of the given weight into a mean, which is 0 if it has none.
func Share(weight float32) float32 {
	if weight == 0 {
		return 0
	}
	return 1 / weight
}

// Shrink is the factor that clips a gradient with the given squared norm, and whether the step
// may be taken.
func (l *Lesson) Shrink(loss, squares float32) (factor float32, finite bool) {
	norm := float32(math.Sqrt(float64(squares)))
	if factor = 1; norm > l.Clip {
		factor = l.Clip / norm
	}
	return factor, loss-loss == 0 && norm-norm == 0
}

// Adam updates parameters and their moments by the gradient times shrink.
func Adam(parameters, first, second, gradient []float32, shrink, beta1, beta2, rate, correction, keep float32) {
	for k, g := range gradient {
		g *= shrink
		m, v := beta1*first[k]+(1-beta1)*g, beta2*second[k]+(1-beta2)*g*g
		if max(m, -m) <= LeastMoment {
			m = 0
		}
		if v <= LeastMoment {
			v = 0
		}
		first[k], second[k] = m, v
		parameters[k] = keep*parameters[k] - rate*m/(float32(math.Sqrt(float64(v)))*correction+AdamEpsilon)
	}
}
