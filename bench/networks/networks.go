// Package networks times the training and evaluation of networks. bench/peers/networks.py gives
// other libraries the same work.
package networks

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
)

// A Case is one piece of work.
type Case struct {
	Widths []int `json:"widths"` // inputs, hidden layers and outputs
	Rows   int   `json:"rows"`
	// Samples is the size of the memory that a step of Adam draws its rows from, or 0 to evaluate them.
	Samples int `json:"samples"`
}

// Cases lists the standard work: two minibatch steps, a step on all of Leduc, and evaluation.
func Cases() []Case {
	small, search := []int{30, 64, 64, 3}, []int{84, 256, 256, 8}
	return []Case{
		{small, 2048, 16384}, {[]int{128, 256, 256, 16}, 2048, 16384}, {small, 470, 470},
		{search, 256, 0}, {search, 1, 0}, {small, 1, 0},
	}
}

// Operations counts the floating-point operations in the case's matrix products.
func (c Case) Operations() float64 {
	products := 0
	for k, width := range c.Widths[1:] {
		passes := 1
		if c.Samples > 0 {
			passes = min(k+2, 3) // the features need no gradient
		}
		products += passes * c.Widths[k] * width
	}
	return 2 * float64(c.Rows) * float64(products)
}

// A Work is a case, ready to run.
type Work struct {
	Case
	network *nn.Network
	memory  *nn.Memory
	samples nn.Samples
}

// Prepare makes a case's network and random samples.
func (c Case) Prepare(device *tensor.Device) (_ *Work, err error) {
	last := len(c.Widths) - 1
	if last < 1 {
		return nil, errors.New("a network needs inputs and outputs")
	}
	config, w := nn.Config{Inputs: c.Widths[0], Hidden: c.Widths[1:last], Outputs: c.Widths[last]}, &Work{Case: c}
	if w.network, err = nn.New(device, config, 1); err != nil {
		return nil, err
	}
	rows, random := make([]int, max(c.Samples, c.Rows, 0)), rand.New(rand.NewPCG(1, 1))
	w.samples = config.Shape().Samples(len(rows))
	for _, numbers := range [][]float32{w.samples.Features, w.samples.Targets} {
		for k := range numbers {
			numbers[k] = float32(random.NormFloat64())
		}
	}
	for k := range w.samples.Legal {
		w.samples.Legal[k] = float32(min(1, random.IntN(4)))
	}
	for k := range rows {
		rows[k], w.samples.Weights[k] = k, random.Float32()
	}
	if w.memory, err = nn.NewMemory(device, config.Shape(), len(rows)); err != nil {
		return nil, errors.Join(err, w.network.Close())
	}
	if err := w.memory.Write(rows, w.samples); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Run does the work so many times.
func (w *Work) Run(ctx context.Context, times int) (err error) {
	if w.Samples > 0 {
		_, err = w.network.Train(ctx, w.memory, nn.Training{Steps: times, Count: w.Samples, Batch: w.Rows, Clip: 1})
		return err
	}
	for k := 0; k < times && err == nil; k++ {
		err = w.network.Evaluate(w.samples.Features, w.samples.Targets, nil)
	}
	return errors.Join(err, ctx.Err())
}

// Close frees the network and the samples.
func (w *Work) Close() error { return errors.Join(w.network.Close(), w.memory.Close()) }

// Time gives the seconds for the work, at best over the given number of runs of a twentieth of a
// second or more.
func (c Case) Time(ctx context.Context, device *tensor.Device, runs int) (best float64, err error) {
	w, err := c.Prepare(device)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := w.Run(ctx, 1); err != nil { // allocates and compiles
		return 0, err
	}
	best = math.Inf(1)
	for times := 1; runs > 0; {
		began := time.Now()
		if err := w.Run(ctx, times); err != nil {
			return 0, err
		}
		if seconds := time.Since(began).Seconds(); seconds < 0.05 {
			times *= 2
		} else {
			best, runs = min(best, seconds/float64(times)), runs-1
		}
	}
	return best, nil
}
