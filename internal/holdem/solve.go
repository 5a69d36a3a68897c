package holdem

import (
	"context"
	"time"

	"github.com/matrixgame/matrixgame/engine"
)

// Solve gives each spot's result to done, as engine.SolveEndgames does, so that a batch keeps no strategies. A saved
// strategy is only proved afresh.
func (job *Job) Solve(ctx context.Context, opts engine.EndgameOptions, done func(spot int, r *engine.EndgameResult) error) (err error) {
	if job.Saved != nil {
		return job.prove(ctx, opts.Device.Threads(), done)
	}
	began, before, all := time.Now(), 0, len(job.Spots)
	for _, part := range job.parts {
		for k := 0; k < len(part) && part[k].Game == nil; k++ {
			if part[k], err = job.compile(part[k].text); err != nil {
				return err
			}
		}
		games, own := job.problem(part, opts)
		if opts.Time > 0 {
			own.Time = max(1, (opts.Time-time.Since(began))/time.Duration(all-before)*time.Duration(len(part)))
		}
		if opts.Progress != nil {
			own.Progress = func(share float64) { opts.Progress((float64(before) + share*float64(len(part))) / float64(all)) }
		}
		err = engine.SolveEndgames(ctx, games, own, func(k int, r *engine.EndgameResult) error { return done(before+k, r) })
		if dropGames(part); err != nil {
			return err
		}
		before += len(part)
	}
	return nil
}

func (job *Job) prove(ctx context.Context, threads int, done func(int, *engine.EndgameResult) error) (err error) {
	origin, began := job.origin, time.Now()
	r := &engine.EndgameResult{Strategy: job.Saved, Iterations: origin.Iterations, Status: engine.Solved}
	if r.Score, err = engine.EvaluateEndgame(ctx, r.Strategy, threads); err != nil {
		return err
	}
	r.Trace = []engine.Glimpse{{Iteration: origin.Iterations, Gap: r.NashConv}}
	r.Report, job.Bytes = engine.Report{Method: engine.Method(origin.Method), Device: "cpu", Elapsed: time.Since(began)}, 4*len(r.Strategy.Weights)
	return done(0, r)
}
