package nn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/internal/nntest"
	"github.com/matrixgame/matrixgame/internal/standin"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
)

// bothMemories hold the same samples, whole and packed.
func bothMemories(t *testing.T, device *tensor.Device, shape nn.Shape, count int) (memories [2]*nn.Memory) {
	whole, random, width := nntest.Samples(shape, count), rand.New(rand.NewPCG(1, 2)), shape.Packed().Inputs
	for k := range whole.Features {
		whole.Features[k] = float32(random.IntN(2))
	}
	packed := whole
	packed.Features = make([]float32, count*width)
	for row := range count {
		if !nn.Pack(packed.Features[row*width:][:width], whole.Features[row*shape.Inputs:][:shape.Inputs]) {
			t.Fatal("zeros and ones are refused")
		}
	}
	memories = [2]*nn.Memory{nntest.Must(nn.NewMemory(device, shape, count))(t), nntest.Must(nn.NewPackedMemory(device, shape, count))(t)}
	nntest.Check(t, memories[0].Write(nntest.Rows(count), whole))
	nntest.Check(t, memories[1].Write(nntest.Rows(count), packed))
	return memories
}

func checkPacked(t *testing.T, device *tensor.Device, widths ...int) {
	const count = 150
	for _, inputs := range widths {
		config := nn.Config{Inputs: inputs, Hidden: []int{8}, Outputs: 3, Value: inputs%2 == 1}
		var results [2][]float32
		for k, memory := range bothMemories(t, device, config.Shape(), count) {
			network := nntest.Must(nn.New(device, config, 1))(t)
			for _, training := range []nn.Training{{Batch: 40}, {List: []int32{7, 2, 149, 2}, Batch: 3, Loss: nn.CrossEntropy}, {}} {
				training.Steps, training.Count = 2, count
				results[k] = append(results[k], float32(nntest.Must(network.Train(t.Context(), memory, training))(t).MeanLoss))
			}
			results[k] = append(results[k], nntest.Must(network.Parameters())(t)...)

			learner := nn.Learner{Parameters: make([]float32, 1)}
			nntest.Must(learner.Train(t.Context(), config.Shape(), memory, nn.Training{Steps: 1, Count: count, Batch: 5},
				func(batch nn.Samples, _ nn.Loss, _ float32, _ []float32) (float32, error) {
					results[k] = slices.Concat(results[k], batch.Features, batch.Targets)
					return 0, nil
				}))(t)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("%d inputs: a packed memory teaches something else than a whole one", inputs)
		}
	}
}

func TestAPackedMemoryEqualsAWholeOne(t *testing.T) {
	checkPacked(t, nntest.Open(t, "cpu", 2), 1, 2, 23, 24, 25, 208, 523)
	for _, stray := range []float32{0.5, 2, -1, 1e-30, float32(math.NaN())} {
		if nn.Pack(make([]float32, 1), []float32{1, stray, 0}) {
			t.Errorf("%v is packed", stray)
		}
	}
}

func TestAPackedMemoryOnTheGPU(t *testing.T) {
	if standin.Run(t) {
		checkPacked(t, nntest.Open(t, "cuda", 1), 1, 25)
		checkPacked(t, eager(t), 26)
	}
}
