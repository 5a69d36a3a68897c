package main

import (
	"context"
	"slices"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/spots"
	"github.com/matrixgame/matrixgame/game/poker"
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

type spotJSON struct {
	Name string `json:"name,omitempty"`
	effortJSON
	Board          string     `json:"board"`
	Values         []number   `json:"values"`
	BestResponses  []number   `json:"best_response_values"`
	NashConv       number     `json:"nash_conv"`
	Exploitability number     `json:"exploitability"`
	PotShare       number     `json:"exploitability_pot_share"`
	Infosets       [2]int     `json:"infosets"`
	DecisionNodes  int        `json:"decision_nodes"`
	TerminalNodes  int        `json:"terminal_nodes"`
	MemoryBytes    int        `json:"memory_bytes,omitempty"`
	Nodes          []nodeJSON `json:"nodes,omitempty"`
}

type nodeJSON struct {
	Line        string        `json:"line"`
	Probability float64       `json:"probability"` // with which the real line maps to this one
	Pot         int           `json:"pot"`
	Player      *int          `json:"player"`
	Moves       []string      `json:"moves"`
	Shares      []float64     `json:"strategy"`
	Values      []number      `json:"values"`
	Hands       [2][]handJSON `json:"hands"`
}

type handJSON struct {
	Hand       string    `json:"hand"`
	Weight     float64   `json:"weight"`
	Value      number    `json:"value"`
	Shares     []float64 `json:"strategy,omitempty"`
	MoveValues []number  `json:"move_values,omitempty"`
}

type spotsJSON struct {
	effortJSON
	batchJSON
	MemoryBytes int        `json:"memory_bytes"`
	Results     []spotJSON `json:"results"`
}

func (r *holdemReport) object() any {
	all := spotsJSON{batchJSON: batchJSON{Games: len(r.results), Failed: r.failed()}, MemoryBytes: r.job.Bytes}
	whole, iterations := engine.Report{Method: r.results[0].Method, Device: "cpu", Elapsed: r.elapsed}, 0
	for _, s := range r.results {
		all.Results, all.MaxGap = append(all.Results, s.object(r.cut)), max(all.MaxGap, number(s.NashConv))
		if iterations = max(iterations, s.Iterations); s.Device != "cpu" {
			whole.Device, whole.Setup = s.Device, whole.Setup+s.Setup
		}
	}
	if !r.job.Batch {
		all.Results[0].MemoryBytes = r.job.Bytes
		return all.Results[0]
	}
	all.effortJSON = effortObject(whole, all.Failed == 0 && !r.cut)
	all.Iterations = &iterations
	return all
}

func (s spotResult) object(cut bool) spotJSON {
	object := spotJSON{
		Name: s.Name, effortJSON: effortObject(s.Report, s.Status == engine.Solved && !cut), Board: poker.Names(s.Spot.Board),
		Values: numbers(s.Values), BestResponses: numbers(s.BestResponses), NashConv: number(s.NashConv),
		Exploitability: number(s.Exploitability()), PotShare: number(s.PotShare()),
		Infosets: s.census.Infosets, DecisionNodes: s.census.Decisions, TerminalNodes: s.census.Terminals,
	}
	object.Iterations = &s.Iterations
	for b, v := range s.nodes {
		node := nodeJSON{Line: v.Line.String(), Probability: s.asked.Branches[b].Probability, Pot: v.Pot, Moves: []string{}}
		for _, move := range v.Moves {
			node.Player, node.Moves = new(int(v.Node.Player)), append(node.Moves, move.String())
		}
		for p, hands := range v.Hands {
			all, _ := v.Summarise(p)
			node.Values, node.Shares = append(node.Values, number(all.Value)), append(node.Shares, all.Shares...)
			for _, h := range hands {
				node.Hands[p] = append(node.Hands[p], handJSON{h.Hand.String(), h.Weight, number(h.Value), h.Shares, numbers(h.Values)})
			}
		}
		object.Nodes = append(object.Nodes, node)
	}
	return object
}
