package nn

import (
	"context"
	"slices"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/tensor"
)

// Packed is the shape of samples whose features have been through Pack.
func (s Shape) Packed() Shape {
	s.Inputs = kernels.PackedWidth(s.Inputs)
	return s
}

// Pack turns one row of features into the Packed shape's, and says whether each was 0 or 1, as it must be.
func Pack(packed, features []float32) bool {
	return len(packed) == kernels.PackedWidth(len(features)) && kernels.Pack(packed, features)
}

// NewPackedMemory is like NewMemory, for models of a shape whose features are all 0 or 1. Write and Read
// take samples of shape.Packed(), and training gives the same result as from whole ones. The memory stays
// on the host, and a GPU is sent each minibatch.
func NewPackedMemory(device *tensor.Device, shape Shape, capacity int) (*Memory, error) {
	return newMemory(device, shape, shape.Packed(), capacity)
}

func (m *Memory) packed() bool { return m.shape.Inputs < m.inputs }

func (m *Memory) modelShape() Shape { return Shape{m.inputs, m.shape.Outputs, m.shape.Value} }

// readWhole is Read for samples of the models' shape.
func (m *Memory) readWhole(rows []int, s Samples) error {
	if !m.packed() {
		return m.Read(rows, s)
	}
	whole, width := s.Features, m.shape.Inputs
	s.Features = make([]float32, len(rows)*width)
	err := m.Read(rows, s)
	for k := range rows {
		kernels.Unpack(whole[k*m.inputs:][:m.inputs], s.Features[k*width:][:width])
	}
	return err
}

// An unpacker trains a network on a device that takes only whole records.
type unpacker struct {
	kernels.Network
	memory *Memory // whose lock is held
}

// Train passes each minibatch through staging, which has room for one.
func (u *unpacker) Train(ctx context.Context, staging kernels.Samples, lesson kernels.Lesson, losses []float32) (int, error) {
	from, to := u.memory.shape.record(), u.memory.modelShape().record()
	picks, packed, whole := make([]int, lesson.Rows), make([]float32, lesson.Rows*from.Width), make([]float32, lesson.Rows*to.Width)
	for k := range picks {
		picks[k] = k
	}
	places, step := slices.Clone(picks), lesson
	step.Count, step.List = lesson.Rows, nil
	for done, update := range lesson.Updates {
		for k := range picks {
			picks[k] = lesson.Pick(update.Key, k)
		}
		if err := u.memory.home.Read(picks, packed); err != nil {
			return done, err
		}
		for k := range picks {
			src, dst := packed[k*from.Width:][:from.Width], whole[k*to.Width:]
			kernels.Unpack(dst[:to.Targets], src[:from.Targets])
			copy(dst[to.Targets:], src[from.Targets:])
		}
		if err := staging.Write(places, whole); err != nil {
			return done, err
		}
		step.Updates = lesson.Updates[done : done+1]
		if taken, err := u.Network.Train(ctx, staging, step, losses[done:]); taken == 0 || err != nil {
			return done + taken, err
		}
	}
	return len(lesson.Updates), nil
}
