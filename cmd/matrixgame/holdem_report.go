package main

import (
	"context"
	"slices"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/spots"
	"github.com/matrixgame/matrixgame/game/poker/endgame"
	"github.com/matrixgame/matrixgame/internal/holdem"
	"github.com/matrixgame/matrixgame/internal/watch"
)

// A holdemReport is all that there is to say about some spots.
type holdemReport struct {
	cmd     *holdemCmd
	job     *holdem.Job
	results []spotResult
	elapsed time.Duration // of a whole batch, without starting a device
	cut     bool          // it was cut short
	colour  bool
}

type spotResult struct {
	asked holdem.Spot
	watch.Endgame
	census endgame.Census
	nodes  []*endgame.View // [branch], if they are to be printed
}

// finish saves a spot's strategy, and keeps what is to be shown of it.
func (r *holdemReport) finish(ctx context.Context, k int, res *engine.EndgameResult, threads int) (err error) {
	h, spot := r.cmd, r.job.Spots[k]
	origin, save := spots.Origin{Method: string(res.Method), Iterations: res.Iterations}, spots.Save
	if hasExtension(h.Output, ".json") {
		save = spots.SaveJSON
	}
	if h.Output != "" {
		if err := save(ctx, h.outputOf(r.job, spot), res.Strategy, origin); err != nil {
			return err
		}
	}
	result := spotResult{asked: spot, Endgame: watch.Endgame{Name: spot.Name, Spot: spot.Game.Spot, EndgameResult: *res}, census: spot.Game.Census()}
	if result.Strategy = nil; len(r.results) > 1 {
		result.asked.Game, result.Spot = nil, endgame.Spot{Board: spot.Game.Board, Pot: spot.Game.Pot, Stack: spot.Game.Stack} // all that a table shows
	}
	printed, drawn := !r.job.Batch || h.Line != "" || h.Hands, h.Report != "" && k < engine.MostDetailed
	look := func(line endgame.Line) *endgame.View {
		var v *endgame.View
		if err == nil {
			v, err = res.Strategy.At(ctx, line, threads)
			result.Views = append(result.Views, v)
		}
		return v
	}
	for b := 0; b < len(spot.Branches) && (printed || drawn); b++ {
		v := look(spot.Branches[b].Line)
		if printed {
			result.nodes = append(result.nodes, v)
		}
		for a := 0; err == nil && drawn && !r.job.Batch && a < len(v.Moves); a++ { // the replies
			if spot.Game.Nodes[int(v.Node.First)+a].Kind == endgame.Decision {
				look(append(slices.Clip(v.Line), v.Moves[a]))
			}
		}
	}
	r.results[k] = result
	return err
}

// forgetUnsolved drops the spots that an interruption kept from starting, and counts the others.
func (r *holdemReport) forgetUnsolved() int {
	r.results = slices.DeleteFunc(r.results, func(s spotResult) bool { return s.Spot.Board == nil })
	return len(r.results)
}

func (r *holdemReport) saveAccount(ctx context.Context) error {
	account := make(watch.Endgames, len(r.results))
	for k, s := range r.results {
		account[k] = s.Endgame
	}
	return r.cmd.saveWatched(ctx, account)
}

func (r *holdemReport) failed() (count int) {
	for _, s := range r.results {
		if s.Status != engine.Solved {
			count++
		}
	}
	return count
}

func (r *holdemReport) printWarnings(c *console) {
	for _, s := range r.results {
		c.warnOfFallback(s.Fallback)
	}
	switch first := slices.IndexFunc(r.results, func(s spotResult) bool { return s.Status != engine.Solved }); {
	case first >= 0 && r.job.Batch:
		c.warn("%s missed the target, starting with %q, at %s", plural(r.failed(), "spot"), r.results[first].Name, ofPot(r.results[first].PotShare()))
	case first >= 0:
		c.warn("the target was missed: the exploitability is %s after %s", ofPot(r.results[0].PotShare()), plural(r.results[0].Iterations, "iteration"))
	}
	if r.cmd.JSON && r.unsaved() {
		c.warn(noSpotSaved)
	}
}

const noSpotSaved = "nothing was saved: add -o FOLDER to keep the strategies"

func (r *holdemReport) unsaved() bool { return r.job.Batch && r.cmd.Output == "" }
