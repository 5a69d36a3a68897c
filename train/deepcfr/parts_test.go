package deepcfr

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/internal/nntest"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// exactRegrets walks the whole game, and adds the first player's counterfactual regrets to a table.
func exactRegrets(t *testing.T, g game.Game, models []nn.Model, s game.State, others float64, regrets map[string][]float64) (value float64) {
	turn := s.Turn()
	if turn == game.Terminal {
		return s.Payoffs(nil)[0]
	}
	actions := s.Actions(turn, nil)
	shares := make([]float64, len(actions))
	if turn == game.Chance {
		shares = s.Chances(nil)
	} else {
		features, outputs := make([]float32, g.Info().Features), make([]float32, g.Info().Actions)
		s.(game.Encoder).Encode(turn, features)
		nntest.Check(t, models[turn].Evaluate(features, outputs, nil))
		train.MatchRegrets(shares, actions, outputs)
	}
	values := make([]float64, len(actions))
	for a, action := range actions {
		child, reach := g.Start(), others
		child.CopyFrom(s)
		if child.Play(action); turn != 0 {
			reach *= shares[a]
		}
		values[a] = exactRegrets(t, g, models, child, reach, regrets)
		value += shares[a] * values[a]
	}
	if turn == 0 && len(actions) > 1 {
		key := string(s.Key(0, nil))
		if regrets[key] == nil {
			regrets[key] = make([]float64, len(actions))
		}
		for a, u := range values {
			regrets[key][a] += others * (u - value)
		}
	}
	return value
}

type countingModel struct {
	nn.Model
	calls, rows int
}

func (m *countingModel) Evaluate(features, outputs, values []float32) error {
	m.calls, m.rows = m.calls+1, m.rows+len(outputs)/m.Shape().Outputs
	return m.Model.Evaluate(features, outputs, values)
}

func TestTraversalsSampleTheCounterfactualRegrets(t *testing.T) {
	const traversals = 200_000
	for _, text := range []string{"leduc_poker(skew=2)", "liars_dice(dice_sides=4)", "goofspiel(num_cards=3,imp_info=True)", "kuhn_poker(players=3)"} {
		loaded, err := builtin.Load(text)
		nntest.Check(t, err)
		g, device := game.InTurns(loaded), nntest.Open(t, "cpu", 1)
		w := newTraverser(loaded)
		var networks []nn.Model
		for p := range w.players {
			network, err := nn.New(device, train.Network{Hidden: []int{16}}.Config(train.ShapeOf(g)), uint64(p))
			nntest.Check(t, err)
			networks = append(networks, network)
			w.models[p] = &countingModel{Model: network}
		}
		nntest.Check(t, w.run(t.Context(), 1, 0, traversals))

		want, own, largest := map[string][]float64{}, &w.tables[0], 0.0
		exactRegrets(t, g, networks, g.Start(), 1, want)
		for key, regrets := range want {
			got := make([]float64, len(regrets))
			if entry := own.keys.Find(0, []byte(key)); entry >= 0 {
				got = own.regrets[own.starts[entry]:]
			}
			for a, regret := range regrets {
				if largest = max(largest, math.Abs(regret)); math.Abs(got[a]/traversals-regret) > 0.03 {
					t.Errorf("%s at %q: the sampled regrets are %v of %d, want %v", text, key, got[:len(regrets)], traversals, regrets)
				}
			}
		}
		if asked := w.models[0].(*countingModel); largest < 0.1 || asked.rows != own.keys.Len() || asked.rows > 100 && asked.calls > asked.rows/8 {
			t.Errorf("%s: %d calls for %d rows and %d information sets, with regrets up to %v", text, asked.calls, asked.rows, own.keys.Len(), largest)
		}
	}
}

// One information set comes in every iteration, and the others once each. A window would forget the early.
func TestTheReservoirIsRightInExpectation(t *testing.T) {
	const iterations, capacity, trials = 40, 8, 2000
	device, shape := nntest.Open(t, "cpu", 1), nn.Shape{Inputs: 1, Outputs: 1}
	weights, random := make([]float64, 1+iterations), rand.New(rand.NewPCG(1, 1))
	for range trials {
		memory, err := nn.NewMemory(device, shape, capacity)
		nntest.Check(t, err)
		r := newReservoir(memory)
		for k := 1; k <= iterations; k++ {
			one := func(id int, count float64) arrival {
				return arrival{uint64(id), count, []float32{float32(id)}, []float32{1}, []float32{float32(k)}}
			}
			nntest.Check(t, r.add([]arrival{one(0, 10), one(k, 1)}, float64(k), random))
		}
		held := shape.Samples(capacity)
		nntest.Check(t, memory.Read([]int{0, 1, 2, 3, 4, 5, 6, 7}, held))
		for row, id := range held.Features {
			weights[int(id)] += float64(held.Weights[row]*held.Weights[row]) / trials
			want := id
			if id == 0 {
				want = (2*iterations + 1) / 3. // Σ k² / Σ k
			}
			if math.Abs(float64(held.Targets[row]-want)) > 1e-4 {
				t.Fatalf("set %v has the target %v, want %v", id, held.Targets[row], want)
			}
		}
		if draws := r.draws(1000, 4, 0.5); len(draws) != 1000 || slices.Index(draws, 1) < 500 || slices.Index(draws, 1) > 600 {
			t.Fatalf("of %d draws, %d are of the heavy row, whose root is 1.2 times all the others'", len(draws), slices.Index(draws, 1))
		}
	}
	for first := 1; first <= iterations; first += 10 {
		got := 0.0
		for _, weight := range weights[first:][:10] {
			got += weight
		}
		if want := float64(10*first + 45); math.Abs(got/want-1) > 0.1 {
			t.Errorf("the sets of ten iterations from %d weigh %v, want %v", first, got, want)
		}
	}
	if want := 10. * iterations * (iterations + 1) / 2; math.Abs(weights[0]/want-1) > 1e-5 {
		t.Errorf("the common set weighs %v, want %v", weights[0], want)
	}
}

func TestDefaultsGoByTheGame(t *testing.T) {
	packed := VastDefaults()
	packed.Memory = 3_000_000
	for text, want := range map[string]Settings{
		"leduc_poker": Defaults(), "liars_dice": Defaults(), "leduc_poker(players=3)": Defaults(), "blotto": Defaults(),
		"liars_dice(numdice=4)": VastDefaults(), "flop_holdem": packed,
	} {
		if got := nntest.Must(defaultsFor(t.Context(), nntest.Must(builtin.Load(text))(t), 1))(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", text, got, want)
		}
	}
}
