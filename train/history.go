package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/matrixgame/matrixgame/internal/probe"
	"github.com/matrixgame/matrixgame/nn"
)

const (
	historyFile    = "history.json"
	historyVersion = 1
	mostDecisions  = 12
)

// A History is how a run's networks have played: its history.json.
type History struct {
	Version   int        `json:"format_version"`
	Decisions []Decision `json:"decisions"` // the few that uniform play meets most
	Moments   []Moment   `json:"moments"`
}

// A Decision is an information set with a choice: its Player, its Name in policy files, a Title for people,
// and the names of its Actions.
type Decision = probe.Labels

// A Moment is the play after an iteration. Its means are over up to 256 information sets.
type Moment struct {
	Iteration int `json:"iteration"`
	// Regret is the mean of the largest advantage, if there are advantage networks.
	Regret *float64 `json:"regret,omitempty"`
	// Entropies is [player]: the mean entropy in nats of the policy network or, with none, of the current play.
	Entropies []float64 `json:"entropies"`

	// Current and Average have the actions of the Decisions, end to end. Where no network learns the average,
	// it is that of Current over all iterations, weighted as the algorithm does. Weight is then their sum.
	Current []float32 `json:"current"`
	Average []float32 `json:"average"`
	Weight  float64   `json:"weight,omitempty"`
}

// ReadHistory returns an empty History for a run that has kept none.
func ReadHistory(dir string) (h History, err error) {
	path := filepath.Join(dir, historyFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	} else if err != nil {
		return h, err
	}
	if err = json.Unmarshal(data, &h); err == nil && h.Version != historyVersion {
		err = fmt.Errorf("it has format version %d, and this release reads %d", h.Version, historyVersion)
	}
	size := 0
	for _, d := range h.Decisions {
		size += len(d.Actions)
	}
	if err == nil && slices.ContainsFunc(h.Moments, func(m Moment) bool { return len(m.Current) != size || len(m.Average) != size }) {
		err = errors.New("its probabilities do not fit its decisions")
	}
	if err != nil {
		return History{}, fmt.Errorf("%s: %w; only reports need this file, so it may be deleted", path, err)
	}
	return h, nil
}

// A historian only reads the networks. A nil one does nothing.
type historian struct {
	History
	run    *Run
	probes []*probe.Probe
	mean   []float64 // as in Moment.Average
	weight float64
}

// openHistory keeps the moments up to an iteration: later ones are of work that will be done again.
func (r *Run) openHistory(iteration int) (*historian, error) {
	if r.Watch == nil {
		return nil, nil
	}
	if err := CheckGame(r.Watch); err != nil {
		return nil, err
	} else if name := r.Watch.Info().Name; name != r.record.Game {
		return nil, fmt.Errorf("the game to watch is %s, and the run is on %s", name, r.record.Game)
	}
	probes, err := probe.Common(r.Watch, true)
	earlier, unread := ReadHistory(r.Dir)
	if err := cmp.Or(err, unread); err != nil {
		return nil, err
	}
	h := &historian{History: History{Version: historyVersion}, run: r, probes: probes}
	for _, p := range probes[:min(len(probes), mostDecisions)] {
		h.Decisions, h.mean = append(h.Decisions, p.Labels), append(h.mean, make([]float64, len(p.IDs))...)
	}
	if slices.EqualFunc(earlier.Decisions, h.Decisions, func(a, b Decision) bool { return a.Player == b.Player && slices.Equal(a.Actions, b.Actions) }) {
		h.Moments = slices.DeleteFunc(earlier.Moments, func(m Moment) bool { return m.Iteration > iteration })
	}
	if len(h.Moments) > 0 {
		last := h.Moments[len(h.Moments)-1]
		h.mean, h.weight = converted[float64](last.Average), last.Weight
	}
	return h, nil
}

func converted[To, From float32 | float64](numbers []From) []To {
	out := make([]To, len(numbers))
	for k, x := range numbers {
		out[k] = To(x)
	}
	return out
}

func (h *historian) model(kind string, player int) nn.Model { return h.run.models[Role(kind, player)] }

// learnsAverage says that the policy networks are fitted to the average play of the advantage networks.
func (h *historian) learnsAverage() bool {
	return h.model(AdvantageNetworks, 0) != nil && h.model(PolicyNetworks, 0) != nil
}

// play gives the strategies [probe, action] of the advantage networks, or else of the policy, and the sum of
// the largest advantages.
func (h *historian) play(probes []*probe.Probe, advantages bool) (shares [][]float64, regret float64, err error) {
	shares = make([][]float64, len(probes))
	info := h.run.Watch.Info()
	for player := range info.Players {
		var features []float32
		var own []int
		for k, p := range probes {
			if p.Player == player {
				features, own = append(features, p.Features...), append(own, k)
			}
		}
		model, outputs := cmp.Or(h.model(PolicyNetworks, player), h.run.models[SharedNetwork]), make([]float32, len(own)*info.Actions)
		if advantages {
			model = h.model(AdvantageNetworks, player)
		}
		if len(own) > 0 && model != nil {
			if err := cmp.Or(model.Evaluate(features, outputs, nil), CheckFinite(outputs)); err != nil {
				return nil, 0, err
			}
		}
		for i, k := range own {
			actions, row, most := probes[k].IDs, outputs[i*info.Actions:], float32(0)
			if shares[k] = make([]float64, len(actions)); !advantages {
				new(Mixture).decide(shares[k], actions, row)
				continue
			}
			MatchRegrets(shares[k], actions, row)
			for _, action := range actions {
				most = max(most, row[action])
			}
			regret += float64(most)
		}
	}
	return shares, regret, nil
}

// follow takes in an iteration, and marks eight to each doubling of the run.
func (h *historian) follow(iteration int) error {
	if h == nil {
		return nil
	}
	if !h.learnsAverage() {
		current, _, err := h.play(h.probes[:len(h.Decisions)], h.model(AdvantageNetworks, 0) != nil)
		if err != nil {
			return err
		}
		weight := float64(iteration)
		if h.run.carried {
			weight *= weight
		}
		h.weight += weight
		for k, share := range slices.Concat(current...) {
			h.mean[k] += (share - h.mean[k]) * weight / h.weight
		}
	}
	if iteration%(1<<max(0, bits.Len(uint(iteration))-4)) > 0 {
		return nil
	}
	return h.mark(iteration)
}

// mark adds a moment, in place of any of the same iteration.
func (h *historian) mark(iteration int) error {
	hasAdvantages := h.model(AdvantageNetworks, 0) != nil
	current, regret, err := h.play(h.probes, hasAdvantages)
	policy := current
	if err == nil && h.learnsAverage() {
		policy, _, err = h.play(h.probes, false)
	}
	if err != nil {
		return err
	}
	m := Moment{Iteration: iteration, Current: converted[float32](slices.Concat(current[:len(h.Decisions)]...))}
	if m.Average = converted[float32](slices.Concat(policy[:len(h.Decisions)]...)); h.weight > 0 {
		m.Average, m.Weight = converted[float32](h.mean), h.weight
	}
	if h.run.carried {
		regret /= math.Sqrt(float64(max(iteration, 1)))
	}
	if hasAdvantages {
		m.Regret = new(regret / float64(max(1, len(h.probes))))
	}
	m.Entropies = make([]float64, h.run.Watch.Info().Players)
	counts := make([]float64, len(m.Entropies))
	for k, p := range h.probes {
		counts[p.Player]++
		m.Entropies[p.Player] += (stat.Entropy(policy[k]) - m.Entropies[p.Player]) / counts[p.Player]
	}
	h.Moments = append(slices.DeleteFunc(h.Moments, func(other Moment) bool { return other.Iteration == iteration }), m)
	return nil
}

// save marks the iteration, so that a run resumed from it finds its average.
func (h *historian) save(iteration int) error {
	if h == nil {
		return nil
	}
	if err := h.mark(iteration); err != nil {
		return err
	}
	return h.run.write(historyFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(h.History) })
}
