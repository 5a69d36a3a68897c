// Package graph makes a gorgonia graph an nn.Model. Gorgonia differentiates it, and the
// minibatches, optimiser and saved state are those of package nn.
package graph

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/matrixgame/matrixgame/nn"
)

// A Config describes a float32 graph whose rows do not affect each other.
type Config struct {
	Shape      nn.Shape
	Parameters [][]int // the shape of each

	// Build makes outputs [rows, Outputs] and, if the shape has one, a value [rows] or [rows, 1],
	// from features [rows, Inputs]. It is called once to evaluate, and once for each loss.
	Build func(features *gorgonia.Node, parameters gorgonia.Nodes) (outputs, value *gorgonia.Node, err error)

	// Initialise fills in a parameter, which is zero. If it is nil, vectors stay so, and the others
	// are drawn as Glorot has them.
	Initialise func(parameter int, values []float32, random *rand.Rand)

	// Rows go through the graph at once, since its shapes are fixed; 0 is 128.
	Rows int
}

// A Model runs one call at a time, on the CPU.
type Model struct {
	config Config

	mu        sync.Mutex
	learner   nn.Learner
	views     [][]float32 // of each parameter
	evaluator *machine
	trainers  map[nn.Loss]*machine
}

var _ nn.Model = (*Model)(nil)

// New builds a graph, and draws its parameters from a seed.
func New(config Config, seed uint64) (*Model, error) {
	config.Rows, config.Parameters = cmp.Or(config.Rows, 128), slices.Clone(config.Parameters)
	if err := config.Shape.Validate(); err != nil {
		return nil, err
	}
	if config.Build == nil || len(config.Parameters) == 0 || config.Rows < 2 || config.Rows > nn.MaxWidth {
		return nil, fmt.Errorf("graph: a config needs Build, a parameter, and from 2 to %d Rows", nn.MaxWidth)
	}
	ends := []int{0}
	for k, shape := range config.Parameters {
		size := 1.0
		for _, length := range shape {
			size *= float64(max(length, 0))
		}
		if len(shape) == 0 || size < 1 || float64(ends[k])+size > nn.MaxParameters {
			return nil, fmt.Errorf("graph: parameter %d has the shape %v, which is empty or too large", k, shape)
		}
		config.Parameters[k], ends = slices.Clone(shape), append(ends, ends[k]+int(size))
	}
	m := &Model{config: config, trainers: map[nn.Loss]*machine{}}
	m.learner.Parameters = make([]float32, ends[len(ends)-1])
	for k, end := range ends[1:] {
		m.views = append(m.views, m.learner.Parameters[ends[k]:end:end])
	}
	var err error
	if m.evaluator, err = m.compile((*machine).readHeads); err != nil {
		return nil, err
	}
	return m, m.Reset(seed)
}

// Shape implements nn.Model.
func (m *Model) Shape() nn.Shape { return m.config.Shape }

// Parameters returns a copy of the parameters, one after another.
func (m *Model) Parameters() []float32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.learner.Parameters)
}

// Reset implements nn.Model.
func (m *Model) Reset(seed uint64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.learner.Optimiser = nn.Optimiser{}
	random := rand.New(rand.NewPCG(seed, 0))
	for k, values := range m.views {
		clear(values)
		if shape := m.config.Parameters[k]; m.config.Initialise != nil {
			m.config.Initialise(k, values, random)
		} else if len(shape) > 1 {
			bound := math.Sqrt(6 / float64(len(values)/shape[0]+len(values)/shape[1]))
			for j := range values {
				values[j] = float32(bound * (2*random.Float64() - 1))
			}
		}
	}
	return nil
}

// Evaluate implements nn.Model.
func (m *Model) Evaluate(features, outputs, values []float32) error {
	shape := m.config.Shape
	rows, err := shape.Rows(features, outputs, values)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for from := 0; from < rows; from += m.config.Rows {
		results, err := m.evaluator.run(features[from*shape.Inputs:])
		if err != nil {
			return err
		}
		if copy(outputs[from*shape.Outputs:], results[0]); len(values) > 0 {
			copy(values[from:], results[1])
		}
	}
	return nil
}

// Train implements nn.Model.
func (m *Model) Train(ctx context.Context, memory *nn.Memory, t nn.Training) (nn.Report, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.learner.Train(ctx, m.config.Shape, memory, t, m.differentiate)
}

func (m *Model) differentiate(batch nn.Samples, loss nn.Loss, valueWeight float32, gradient []float32) (total float32, err error) {
	if m.trainers[loss] == nil {
		if m.trainers[loss], err = m.compile(func(c *machine) { c.readGradient(loss) }); err != nil {
			return 0, err
		}
	}
	clear(gradient)
	for c, from := m.trainers[loss], 0; from < len(batch.Weights); from += m.config.Rows {
		c.label(batch, from, valueWeight)
		results, err := c.run(batch.Features[from*m.config.Shape.Inputs:])
		if err != nil {
			return 0, err
		}
		total += results[0][0]
		for k, g := range slices.Concat(results[1:]...) {
			gradient[k] += g
		}
	}
	return total, nil
}

// Save implements nn.Model.
func (m *Model) Save(w io.Writer) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.learner.Save(w)
}

// Load implements nn.Model.
func (m *Model) Load(r io.Reader) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.learner.Load(r)
}
