package main

import (
	"context"
	"io"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/result"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
)

// watchFlags ask for a record of how a solver converged.
type watchFlags struct {
	Trace string `group:"Solving" placeholder:"FILE.csv" help:"Save a regret method's gap, regret and entropy at iterations 1, 2, 4 and so on."`
}

func (s watchFlags) saveTrace(ctx context.Context, res *engine.Result) error {
	if s.Trace == "" {
		return nil
	}
	points := func(yield func(int, result.TracePoint) bool) {
		for game, trace := range res.Trace {
			for _, point := range trace {
				if !yield(game, result.TracePoint(point)) {
					return
				}
			}
		}
	}
	return atomicfile.Write(ctx, s.Trace, func(w io.Writer) error { return result.WriteTrace(w, points) })
}
