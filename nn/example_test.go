package nn_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	device, err := tensor.Open("cpu", 0)
	check(err)
	defer device.Close()
	network, err := nn.New(device, nn.Config{Inputs: 2, Hidden: []int{16}, Outputs: 2}, 1)
	check(err)
	memory, err := nn.NewMemory(device, network.Shape(), 1000)
	check(err)

	// Two samples of one position, whose weighted mean is what the network learns.
	check(memory.Write([]int{0, 1}, nn.Samples{
		Features: []float32{1, 0, 1, 0},
		Targets:  []float32{4, 2, 0, 99},
		Legal:    []float32{1, 1, 1, 0},
		Weights:  []float32{3, 1},
	}))
	report, err := network.Train(context.Background(), memory, nn.Training{Steps: 500, Count: 2, Rate: 0.01})
	check(err)

	outputs := make([]float32, 2)
	check(network.Evaluate([]float32{1, 0}, outputs, nil))
	fmt.Printf("outputs %.2f, loss %.2f\n", outputs, report.Loss)
	// Output: outputs [3.00 2.00], loss 3.00
}

func ExampleFile() {
	config := nn.Config{Inputs: 2, Hidden: []int{4}, Outputs: 3}
	file := nn.File{Config: config, Stacked: true, Metadata: map[string]string{"game": "kuhn_poker"}}
	for range 5 {
		file.Parameters = append(file.Parameters, make([]float32, config.Size()))
	}
	var saved bytes.Buffer
	check(file.Write(&saved))

	file, err := nn.ReadFile(&saved)
	check(err)
	fmt.Println(len(file.Parameters), file.Metadata, file.Config.Tensors()[0])
	// Output: 5 map[game:kuhn_poker] {layers.0.linear.weight [4 2] 0 8}
}
