package graph

import (
	. "gorgonia.org/gorgonia" //nolint:revive,staticcheck // formulas read better without the prefix
	"gorgonia.org/tensor"

	"github.com/matrixgame/matrixgame/nn"
)

// labels are the inputs of a loss. Those that it does not use are nil.
type labels struct {
	targets, weights, legal []float32 // [rows, Outputs]; an illegal action or a spare row has no weight
	values, valueWeights    []float32 // [rows]
}

// label takes the samples from the given one on.
func (c *machine) label(batch nn.Samples, from int, valueWeight float32) {
	actions := c.shape.Outputs
	for _, cells := range [][]float32{c.targets, c.weights, c.legal, c.values, c.valueWeights} {
		clear(cells)
	}
	copy(c.targets, batch.Targets[from*actions:])
	copy(c.legal, batch.Legal[from*actions:])
	for row, weight := range batch.Weights[from:min(from+c.rows, len(batch.Weights))] {
		for j := range actions {
			c.weights[row*actions+j] = weight * batch.Legal[(from+row)*actions+j]
		}
		if c.shape.Value {
			c.values[row], c.valueWeights[row] = batch.Values[from+row], weight*valueWeight
		}
	}
}

// readGradient reads the loss, and then its gradient by each parameter.
func (c *machine) readGradient(loss nn.Loss) {
	targets, weights := c.input("targets", &c.targets, c.rows, c.shape.Outputs), c.input("weights", &c.weights, c.rows, c.shape.Outputs)
	var cost *Node
	if loss == nn.CrossEntropy {
		cost = c.crossEntropy(Must(HadamardProd(targets, weights)))
	} else {
		cost = squaredError(c.outputs, targets, weights)
	}
	if c.value != nil {
		value := Must(Reshape(c.value, tensor.Shape{c.rows}))
		cost = Must(Add(cost, squaredError(value, c.input("values", &c.values, c.rows), c.input("value weights", &c.valueWeights, c.rows))))
	}
	gradients, err := Grad(cost, c.parameters...)
	c.read(Must(cost, err))
	c.read(gradients...)
}

func dot(a, b *Node) *Node { return Must(Sum(Must(HadamardProd(a, b)))) }

func squaredError(outputs, targets, weights *Node) *Node {
	return dot(Must(Square(Must(Sub(outputs, targets)))), weights)
}

// crossEntropy pushes the illegal logits far down, and takes the greatest off so that none overflows.
func (c *machine) crossEntropy(weighted *Node) *Node {
	legal := c.input("legal", &c.legal, c.rows, c.shape.Outputs)
	penalty := Must(Mul(Must(Sub(legal, NewConstant(float32(1)))), NewConstant(float32(1e30))))
	logits := Must(Add(c.outputs, penalty))
	logits = Must(BroadcastSub(logits, Must(Max(logits, 1)), nil, []byte{1}))
	logSums := Must(Log(Must(Sum(Must(Exp(logits)), 1))))
	return Must(Sub(dot(logSums, Must(Sum(weighted, 1))), dot(logits, weighted)))
}
