package graph_test

import (
	"context"
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"

	"github.com/matrixgame/matrixgame/interop/graph"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
)

func ExampleNew() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	shape := nn.Shape{Inputs: 2, Outputs: 2}
	model, err := graph.New(graph.Config{
		Shape:      shape,
		Parameters: [][]int{{2, 8}, {8, 2}},
		Build: func(features *G.Node, w G.Nodes) (outputs, value *G.Node, err error) {
			outputs, err = G.Mul(G.Must(G.Tanh(G.Must(G.Mul(features, w[0])))), w[1])
			return outputs, nil, err
		},
	}, 1)
	check(err)

	device, err := tensor.Open("cpu", 0)
	check(err)
	defer device.Close()
	memory, err := nn.NewMemory(device, shape, 2)
	check(err)
	features := []float32{1, 0, 0, 1}
	check(memory.Write([]int{0, 1}, nn.Samples{
		Features: features, Targets: []float32{1, 2, -1, 0.5}, Legal: []float32{1, 1, 1, 1}, Weights: []float32{1, 1},
	}))
	_, err = model.Train(context.Background(), memory, nn.Training{Steps: 300, Count: 2, Rate: 0.02})
	check(err)

	outputs := make([]float32, 4)
	check(model.Evaluate(features, outputs, nil))
	fmt.Printf("%.2f\n", outputs)
	// Output: [1.00 2.00 -1.00 0.50]
}
