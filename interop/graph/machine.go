package graph

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/matrixgame/matrixgame/nn"
)

// A machine is one compiled copy of the user's graph. Its inputs share the memory of Go slices.
type machine struct {
	rows  int
	shape nn.Shape

	graph          *gorgonia.ExprGraph
	parameters     gorgonia.Nodes
	outputs, value *gorgonia.Node
	vm             gorgonia.VM

	features []float32
	labels
	results []*gorgonia.Value
}

// recovered turns a panic, which is how gorgonia reports many a mistake in a graph, into an error.
func recovered(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("graph: %v", r)
	}
}

// compile builds the graph, and has finish say what to read from it.
func (m *Model) compile(finish func(*machine)) (_ *machine, err error) {
	defer recovered(&err)
	c := &machine{rows: m.config.Rows, shape: m.config.Shape, graph: gorgonia.NewGraph()}
	for k, values := range m.views {
		c.parameters = append(c.parameters, c.over(fmt.Sprint("parameter ", k), values, m.config.Parameters[k]...))
	}
	if c.outputs, c.value, err = m.config.Build(c.input("features", &c.features, c.rows, c.shape.Inputs), c.parameters); err != nil {
		return nil, fmt.Errorf("graph: %w", err)
	}
	switch {
	case c.outputs == nil || c.outputs.Dtype() != tensor.Float32 || !c.outputs.Shape().Eq(tensor.Shape{c.rows, c.shape.Outputs}):
		return nil, fmt.Errorf("graph: Build must give float32 outputs [%d, %d]", c.rows, c.shape.Outputs)
	case c.shape.Value != (c.value != nil):
		return nil, errors.New("graph: Build must give a value if the shape has one, and only then")
	case c.shape.Value && (c.value.Dtype() != tensor.Float32 || c.value.Shape().TotalSize() != c.rows):
		return nil, fmt.Errorf("graph: Build must give a float32 value [%d]", c.rows)
	}
	finish(c)
	c.vm = gorgonia.NewTapeMachine(c.graph)
	return c, nil
}

func (c *machine) over(name string, data []float32, shape ...int) *gorgonia.Node {
	value := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
	return gorgonia.NewTensor(c.graph, tensor.Float32, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name), gorgonia.WithValue(value))
}

func (c *machine) input(name string, data *[]float32, shape ...int) *gorgonia.Node {
	*data = make([]float32, tensor.Shape(shape).TotalSize())
	return c.over(name, *data, shape...)
}

func (c *machine) read(nodes ...*gorgonia.Node) {
	for _, node := range nodes {
		result := new(gorgonia.Value)
		gorgonia.Read(node, result)
		c.results = append(c.results, result)
	}
}

func (c *machine) readHeads() {
	if c.read(c.outputs); c.value != nil {
		c.read(c.value)
	}
}

// run returns what was read, for the first rows of features. Too few are repeated, since the graph
// may have no finite result for a row of zeros.
func (c *machine) run(features []float32) (results [][]float32, err error) {
	defer recovered(&err)
	defer c.vm.Reset()
	for filled := 0; filled < len(c.features); {
		filled += copy(c.features[filled:], features)
	}
	if err := c.vm.RunAll(); err != nil {
		return nil, fmt.Errorf("graph: %w", err)
	}
	for _, result := range c.results {
		data := (*result).Data()
		if scalar, ok := data.(float32); ok {
			data = []float32{scalar}
		}
		results = append(results, data.([]float32))
	}
	return results, nil
}
