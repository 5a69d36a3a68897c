// Command call times one call of the library on an input that is already in memory, or the reading
// of a file, and prints the seconds. ../call.py does the same through the Python package.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"runtime"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/tensor"
)

// A call fails if a game is left unsolved: only right answers are timed.
type call func(context.Context) error

func main() {
	form := flag.String("form", "whole", "whole; float32; ragged; or read")
	method := flag.String("method", "auto", "the solver")
	threads := flag.Int("threads", 1, "CPU threads")
	flag.Parse()
	seconds, err := run(flag.Arg(0), *form, *method, *threads)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(seconds)
}

func run(path, form, method string, threads int) (float64, error) {
	if form == "read" {
		return best(func(context.Context) error { return read(path, threads) })
	}
	device, err := tensor.Open("cpu", threads)
	if err != nil {
		return 0, err
	}
	defer device.Close()
	in, err := input.Open(path, input.Options{})
	if err != nil {
		return 0, err
	}
	defer in.Close()
	work, err := solver(in, form, engine.Options{Method: engine.Method(method), Device: device})
	if err != nil {
		return 0, err
	}
	return best(work)
}

// best gives the least mean of a call over spells of a hundredth of a second. The first spell pays for
// fresh memory, so there is a second unless a call is long.
func best(work call) (float64, error) {
	const spell, total = 10 * time.Millisecond, 120 * time.Millisecond
	least := math.Inf(1)
	for spells, start := 0, time.Now(); time.Since(start) < total || spells == 1 && time.Since(start) < 6*total; spells++ {
		runtime.GC() // as Python frees the last answer
		began, calls := time.Now(), 0
		for ; calls == 0 || time.Since(began) < spell; calls++ {
			if err := work(context.Background()); err != nil {
				return 0, err
			}
		}
		least = min(least, time.Since(began).Seconds()/float64(calls))
	}
	return least, nil
}

func read(path string, threads int) error {
	in, err := input.Open(path, input.Options{Threads: threads})
	if _, isTree := errors.AsType[*input.NotMatrixError](err); isTree {
		return nil
	} else if err != nil {
		return err
	}
	_, err = payoffsOf(in)
	return cmp.Or(err, in.Close())
}

func payoffsOf(in *input.Input) ([]float64, error) {
	games, rows, cols := in.Shape()
	payoffs := memory.Make[float64](games * rows * cols)
	return payoffs, in.Read(payoffs)
}

func solver(in *input.Input, form string, opts engine.Options) (call, error) {
	switch {
	case in.Sparse != nil:
		return func(ctx context.Context) error { return solved(engine.SolveSparse(ctx, in.Sparse, opts)) }, nil
	case in.Factors != nil:
		return func(ctx context.Context) error {
			return solved(engine.SolveFactored(ctx, in.Factors.U, in.Factors.V, opts))
		}, nil
	}
	games, rows, cols := in.Shape()
	payoffs, err := payoffsOf(in)
	switch {
	case err != nil:
		return nil, err
	case form == "ragged":
		return ragged(payoffs, games, opts)
	case form == "float32":
		narrow := memory.Make[float32](len(payoffs))
		for k, payoff := range payoffs {
			narrow[k] = float32(payoff)
		}
		return batch(narrow, opts, games, rows, cols)
	}
	return batch(payoffs, opts, games, rows, cols)
}

func batch[T tensor.Float](payoffs []T, opts engine.Options, shape ...int) (call, error) {
	games, err := tensor.Of(payoffs, shape...)
	return func(ctx context.Context) error { return solved(engine.Solve(ctx, games, opts)) }, err
}

// ragged cuts the payoffs into games of every shape from 3×3 to 42×42.
func ragged(payoffs []float64, count int, opts engine.Options) (_ call, err error) {
	const sides = 40
	games := make([]*tensor.Tensor[float64], count)
	for k := range games {
		rows, cols := 3+k%sides, 3+k/sides%sides
		if games[k], err = tensor.Of(payoffs[:rows*cols], rows, cols); err != nil {
			return nil, err
		}
		payoffs = payoffs[rows*cols:]
	}
	return func(ctx context.Context) error {
		result, err := engine.SolveRagged(ctx, games, opts)
		for k := 0; err == nil && k < count; k++ {
			if result.Games[k].Status != engine.Solved {
				err = errUnsolved
			}
		}
		return err
	}, nil
}

var errUnsolved = errors.New("some game is not solved")

func solved(result *engine.Result, err error) error {
	if err == nil && result.Failed() > 0 {
		return errUnsolved
	}
	return err
}
