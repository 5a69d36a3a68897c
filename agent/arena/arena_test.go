package arena

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/agent"
	"github.com/matrixgame/matrixgame/game/builtin"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(t testing.TB, name string, agents ...string) (room *agent.Room, kinds []agent.Kind) {
	room = must(agent.NewRoom(must(builtin.Load(name)), agent.Options{}))
	t.Cleanup(func() { _ = room.Close() })
	for _, name := range agents {
		kinds = append(kinds, must(room.Named(t.Context(), name)))
	}
	return room, kinds
}

func play(t testing.TB, name, first, second string, options Options) Result {
	room, kinds := load(t, name, first, second)
	return must(Duel(t.Context(), room, kinds[0], kinds[1], options))
}

func TestAdaptiveInRockPaperScissors(t *testing.T) {
	for opponent, least := range map[string]float64{"always:Rock": 0.98, "cycle:100": 0.94, "cycle:10": 0.7, "best-response": -0.02} {
		if r := play(t, "matrix_rps", "adaptive", opponent, Options{Matches: 20}); r.Mean < least || r.Across != Matches || r.Played() != 20000 {
			t.Errorf("against %s: %+v", opponent, r)
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	for _, c := range []struct {
		game, first, second string
		matches             int
	}{
		{"kuhn_poker", "adaptive", "regret", 5}, {"kuhn_poker", "equilibrium", "best-response", 1}, {"kuhn_poker(players=3)", "best-response", "uniform", 3},
		{"tic_tac_toe", "mcts:20", "uniform", 1}, {"goofspiel(num_cards=3)", "mcts:5", "best-response", 3},
	} {
		options := Options{Games: 301, Matches: c.matches, Seed: 1, Threads: 1}
		want := play(t, c.game, c.first, c.second, options)
		options.Threads = 5
		got := play(t, c.game, c.first, c.second, options)
		options.Seed++
		if other := play(t, c.game, c.first, c.second, options); got != want || other == want {
			t.Errorf("%v: one thread gives %+v, five %+v, and another seed %+v", c, want, got, other)
		}
	}
}

// In Kuhn poker, uniform play wins 1/8 in the first seat, and to always bet wins 1/2 and 1/4 against it.
func TestIntervalsCoverTheTruth(t *testing.T) {
	for _, c := range []struct {
		first   string
		options Options
		truth   float64
		across  Across
	}{
		{"uniform", Options{Games: 200, Seat: new(0)}, 0.125, Games}, {"uniform", Options{Games: 200, Seat: new(1)}, -0.125, Games},
		{"always:Bet", Options{Games: 100, Matches: 2}, 0.375, Games},
		{"cycle:1000", Options{Games: 40, Matches: 5}, -0.5, Matches}, {"cycle:1000", Options{Games: 200}, -0.5, Blocks},
	} {
		const trials = 400
		room, kinds := load(t, "kuhn_poker", c.first, "uniform")
		covered := 0
		for c.options.Seed = 0; c.options.Seed < trials; c.options.Seed++ {
			r := must(Duel(t.Context(), room, kinds[0], kinds[1], c.options))
			if r.Across != c.across {
				t.Fatalf("%s: the interval is across %s", c.first, r.Across)
			} else if math.Abs(r.Mean-c.truth) <= r.CI95 {
				covered++
			}
		}
		if covered < 0.915*trials || covered > 0.985*trials {
			t.Errorf("%s across %s: %d of %d intervals hold the truth", c.first, c.across, covered, trials)
		}
	}
}

func TestSeatsAlternate(t *testing.T) {
	// To take the first free cell wins for whoever starts.
	for _, c := range []struct {
		options Options
		want    Record
	}{{Options{Games: 7}, Record{4, 0, 3}}, {Options{Games: 1, Matches: 4}, Record{2, 0, 2}}, {Options{Games: 7, Seat: new(1)}, Record{0, 0, 7}}} {
		if got := play(t, "tic_tac_toe", "always:0", "always:0", c.options); got.Record != c.want || got.CI95 != 0 {
			t.Errorf("%+v: got %+v", c.options, got)
		}
	}
	if got := play(t, "matrix_rps", "adaptive", "uniform", Options{Games: 1}); !math.IsNaN(got.CI95) {
		t.Errorf("one game gives %+v", got)
	}
}

func TestRankingIgnoresCopies(t *testing.T) {
	room, kinds := load(t, "matrix_rps", "always:Rock", "always:Rock", "always:Rock", "always:Paper", "always:Scissors", "adaptive")
	var weights [3]float64
	for _, s := range must(RoundRobin(t.Context(), room, kinds[:5], Options{Games: 2})).Ranking {
		if weights[max(0, s.Agent-2)] += s.Weight; s.Score != 0 {
			t.Errorf("%+v", s)
		}
	}
	if math.Abs(weights[0]-1.0/3)+math.Abs(weights[1]-1.0/3) > 1e-9 {
		t.Errorf("the weights are %v", weights)
	}
	all := must(RoundRobin(t.Context(), room, kinds, Options{Games: 200}))
	if best := all.Ranking[0]; best.Agent != 5 || best.Weight != 1 || best.Result.Wins < 900 || all.Ranking[1].Score > -0.9 || all.Table[4][3].Mean != 1 {
		t.Errorf("%+v", all)
	}
}

func TestSuiteSkipsWhatCannotBePlayed(t *testing.T) {
	for name, first := range map[string]string{"connect_four": "mcts:100", "kuhn_poker": "best-response"} {
		room, kinds := load(t, name, first)
		trials := must(Suite(t.Context(), room, kinds[0], Options{Games: 20}))
		if trials[0].Result.Played() != 20 || trials[1].Result.Mean < 0.5 || trials[2].Skipped == nil {
			t.Errorf("%s: %+v", name, trials)
		}
	}
}

func TestFailures(t *testing.T) {
	room, kinds := load(t, "kuhn_poker", "uniform", "adaptive")
	for text, options := range map[string]Options{"no seat 2": {Seat: new(2)}, "negative": {Games: -1}, "limit": {Games: 1 << 30, Matches: 1 << 20}} {
		if _, err := Duel(t.Context(), room, kinds[0], kinds[1], options); !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	options := Options{Games: 1 << 30, Matches: 4, Progress: func(float64) { cancel() }}
	if _, err := Duel(ctx, room, kinds[0], kinds[1], options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkDuel(b *testing.B) {
	for _, c := range [][3]string{{"matrix_rps", "equilibrium", "uniform"}, {"leduc_poker", "equilibrium", "uniform"}, {"leduc_poker", "regret", "best-response"}} {
		b.Run(strings.Join(c[:], "/"), func(b *testing.B) {
			room, kinds := load(b, c[0], c[1], c[2])
			b.ResetTimer()
			must(Duel(b.Context(), room, kinds[0], kinds[1], Options{Games: b.N, Threads: 1}))
		})
	}
}
