package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/keys"
	"github.com/matrixgame/matrixgame/kernels"
)

// Regret learns by regret matching on the games that it plays, and plays its current strategy or its
// average. In a matrix it scores every action against the one that it met. In a tree it samples outcomes,
// and so makes a tenth of its moves at random.
func (r *Room) Regret(average bool) Kind {
	name := "regret"
	if average {
		name += ":average"
	}
	return Kind{Name: name, New: func() (Agent, error) {
		return &regret{room: r, average: average, start: r.game.Start(), state: r.game.Start(), means: make([]mean, r.info.Players)}, nil
	}}
}

const exploration = 0.1

type regret struct {
	room    *Room
	average bool
	keys    keys.Table
	entries []entry
	means   []mean // [player], of its payoffs

	start, state    game.State
	cell            [2]int
	shares, payoffs []float64
	path            []step
}

type entry struct {
	Player  int       `json:"player"`
	Key     []byte    `json:"key"`
	Regrets []float64 `json:"regrets"`
	Sums    []float64 `json:"sums"`
}

type mean struct {
	Games int     `json:"games"`
	Value float64 `json:"value"`
}

type step struct {
	entry        int
	share, reach float64 // of the move in the current strategy, and as played of those up to it
}

func (e *entry) current(shares []float64) {
	for a, regret := range e.Regrets {
		shares[a] = max(regret, 0)
	}
	tree.Normalise(shares)
}

func (r *regret) Decide(_ context.Context, v *View, shares []float64) error {
	switch id := r.keys.Find(v.Player, v.Key()); {
	case id < 0:
	case len(r.entries[id].Sums) != len(shares):
		return errStranger
	case r.average:
		copy(shares, r.entries[id].Sums)
	default:
		r.entries[id].current(shares)
	}
	if tree.Normalise(shares); !r.room.IsMatrix() {
		for a, share := range shares {
			shares[a] = (1-exploration)*share + exploration/float64(len(shares))
		}
	}
	return nil
}

// find returns the entry of an information set, and puts its current strategy in r.shares.
func (r *regret) find(player int, key []byte, actions int) (id int, err error) {
	id, added := r.keys.Add(player, key)
	if added {
		both := make([]float64, 2*actions)
		r.entries = append(r.entries, entry{player, slices.Clone(key), both[:actions], both[actions:]})
	}
	if len(r.entries[id].Sums) != actions {
		return 0, errStranger
	}
	r.shares = kernels.Resized(r.shares, actions)
	r.entries[id].current(r.shares)
	return id, nil
}

func (r *regret) Observe(e *Ending) error {
	if e.Cell != nil {
		return r.observeCell(e)
	}
	r.path = r.path[:0]
	ratio, reach := 1.0, 1.0 // of the moves so far: the current strategy over the one played, and the latter
	for _, move := range e.Moves {
		id, err := r.find(e.Player, move.Key, move.Of)
		if err != nil {
			return err
		}
		floats.AddScaled(r.entries[id].Sums, ratio, r.shares)
		ratio, reach = ratio*r.shares[move.Choice]/move.Probability, reach*move.Probability
		r.path = append(r.path, step{id, r.shares[move.Choice], reach})
	}
	// The usual payoff cancels from a regret, and would only add noise.
	usual := &r.means[e.Player]
	if usual.Games++; usual.Games == 1 {
		usual.Value = e.Payoff
	}
	value := e.Payoff - usual.Value
	usual.Value += value / float64(usual.Games)
	for k, step := range slices.Backward(r.path) {
		const leastReach = 1e-100 // keeps the regrets of a very long game finite
		regrets, weighted := r.entries[step.entry].Regrets, value/max(step.reach, leastReach)
		floats.AddConst(-weighted*step.share, regrets)
		regrets[e.Moves[k].Choice] += weighted
		value *= step.share / e.Moves[k].Probability
	}
	return nil
}

func (r *regret) observeCell(e *Ending) error {
	actions := r.room.matrix[e.Player]
	id, err := r.find(e.Player, r.start.Key(e.Player, nil), len(actions))
	if err != nil {
		return err
	}
	entry, expected := &r.entries[id], 0.0
	copy(r.cell[:], e.Cell)
	for a, action := range actions {
		r.cell[e.Player] = action
		r.state.CopyFrom(r.start)
		r.state.(game.Joint).PlayAll(r.cell[:])
		r.payoffs = r.state.Payoffs(r.payoffs[:0])
		gain := r.payoffs[e.Player] - e.Payoff
		entry.Regrets[a] += gain
		expected += r.shares[a] * gain
	}
	floats.AddConst(-expected, entry.Regrets)
	floats.Add(entry.Sums, r.shares)
	return nil
}

type savedRegrets struct {
	Entries []entry `json:"entries"`
	Means   []mean  `json:"means"`
}

func (r *regret) MarshalJSON() ([]byte, error) { return json.Marshal(savedRegrets{r.entries, r.means}) }

func (r *regret) UnmarshalJSON(data []byte) error {
	var file savedRegrets
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	var table keys.Table
	fits := len(file.Means) == len(r.means)
	for _, e := range file.Entries {
		_, added := table.Add(e.Player, e.Key)
		fits = fits && added && len(e.Regrets) == len(e.Sums)
	}
	if !fits {
		return errors.New("the regrets do not fit this game")
	}
	r.keys, r.entries, r.means = table, file.Entries, file.Means
	return nil
}
