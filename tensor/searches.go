package tensor

import (
	"context"

	"github.com/matrixgame/matrixgame/kernels/conformance"
)

// Searching is the selection and backup of Monte Carlo tree search. Its evaluations are Inferring.
const Searching Kind = "search"

// A SearchJob is the size of a batch of searches.
type SearchJob struct {
	Trees, Simulations int
	Width              int // the most edges of a node
}

// searchWork has curves by width and number of trees, whose seconds are for a simulation in each.
type searchWork struct{}

func (searchWork) tiny(job Job) bool { return job.Search.Trees < 256 }

// builtIn credits the GPU with little: the rules stay on the host, so it saves only the walks up
// and down the trees, and pays for each new node's trip over the bus.
func (searchWork) builtIn(bool) (curves []Curve) {
	for width := 2; width <= 2048; width *= 4 {
		edges := float64(width)
		curves = append(curves, straight(width, 4e-8+1e-8*edges, 1e-4+4e-6*edges, 1e-8+3e-9*edges))
	}
	return curves
}

// estimate allows for the threads' parts, which take turns on the GPU, and may be more or fewer than
// when the curves were measured.
func (searchWork) estimate(c costs, job Job, threads int) (onCPU, onGPU float64) {
	width, trees := float64(job.Search.Width), float64(max(job.Search.Trees, 1))
	parts, simulations := 1/c.slowdown(threads, trees), float64(job.Search.Simulations)
	return simulations * c.at(width, 1, trees, c.cpu) * c.slowdown(threads, trees), simulations * parts * c.at(width, 1, trees/parts, c.gpu)
}

func (searchWork) check(d *Device, _ Job) error {
	return conformance.SearchProbe().Run(context.Background(), d.gpu)
}
