package deepcfr

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/matrixgame/matrixgame/format/checkpoint"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// A mixture is one player's answer: a policy network or, if replay is set, snapshots of its advantage
// network, one of which is drawn for a whole game.
type mixture struct {
	model nn.Model

	replay     *nn.Network // the model, into which a snapshot is loaded
	parameters []float32   // [snapshot, parameter]
	weights    []float64   // [snapshot]
}

func (m *mixture) snapshot(k int) []float32 {
	size := len(m.parameters) / len(m.weights)
	return m.parameters[k*size:][:size]
}

// add keeps at most so many snapshots. Of the lightest two neighbours one stays, with a chance in
// proportion to its weight, and takes the weight of both. So the mixture is right in expectation, and
// spread evenly over the run.
func (m *mixture) add(parameters []float32, weight float64, most int, random *rand.Rand) {
	if len(m.weights) >= most {
		pair := 0
		for k := range len(m.weights) - 1 {
			if m.weights[k]+m.weights[k+1] < m.weights[pair]+m.weights[pair+1] {
				pair = k
			}
		}
		both, dropped := m.weights[pair]+m.weights[pair+1], pair
		if random.Float64()*both < m.weights[pair] {
			dropped++
		}
		m.parameters = slices.Delete(m.parameters, dropped*len(parameters), (dropped+1)*len(parameters))
		m.weights = slices.Replace(m.weights, pair, pair+2, both)
	}
	m.parameters, m.weights = append(m.parameters, parameters...), append(m.weights, weight)
}

const weightsKey = "weights"

func (m *mixture) file(config nn.Config) nn.File {
	weights, _ := json.Marshal(m.weights) // they are sums of whole numbers
	return nn.File{
		Config: config, Stacked: true, Metadata: map[string]string{weightsKey: string(weights)},
		Parameters: slices.Collect(slices.Chunk(m.parameters, config.Size())),
	}
}

func (m *mixture) fromFile(f nn.File) error {
	if json.Unmarshal([]byte(f.Metadata[weightsKey]), &m.weights) != nil || len(m.weights) != len(f.Parameters) || len(m.weights) == 0 || !(slices.Min(m.weights) > 0) {
		return errors.New("it needs a positive weight for each snapshot")
	}
	m.parameters = slices.Concat(f.Parameters...)
	return nil
}

// keep is train.Trainer's Checkpoint.
func (m *mixture) keep(arrays checkpoint.Arrays, name string, size int) (restore func() error) {
	arrays[name+"/parameters"], arrays[name+"/weights"] = checkpoint.Of(&m.parameters), checkpoint.Of(&m.weights)
	return func() error {
		if len(m.weights) == 0 || len(m.parameters) != size*len(m.weights) {
			return train.ErrMisfit
		}
		return nil
	}
}
