package main

import (
	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game/poker"
)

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
