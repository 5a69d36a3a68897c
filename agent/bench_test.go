package agent

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/matrixgame/matrixgame/game"
)

// BenchmarkAdaptive times all of the agent's moves in one game and its observation of the end.
func BenchmarkAdaptive(b *testing.B) {
	square := func(n int) func() *Room { return func() *Room { return matrix(b, n, n, randomPayoffs(1, n*n, 2, -1)) } }
	named := func(name string) func() *Room { return func() *Room { return load(b, name) } }
	for _, c := range []struct {
		name     string
		room     func() *Room
		opponent string
		drift    float64 // of each payoff of a matrix, every 1,000 games
	}{
		{"rps/cycle", named("matrix_rps"), "cycle:100", 0},
		{"100x100/cycle", square(100), "cycle:100", 0}, {"100x100/best-response", square(100), "best-response", 0},
		{"100x100/drifting", square(100), "cycle:10", 0.5},
		{"leduc/call", named("leduc_poker"), "always:Call", 0}, {"leduc/best-response", named("leduc_poker"), "best-response", 0},
		{"liars_dice/uniform", named("liars_dice"), "uniform", 0}, {"1000x1000/cycle", square(1000), "cycle:100", 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			room := c.room()
			bot, other := botOf(b, room, "adaptive", 1), botOf(b, room, c.opponent, 2)
			random := rand.New(rand.NewPCG(1, 2))
			var times []time.Duration
			for b.Loop() {
				times = append(times, timeGame(b, bot, other, random, c.drift))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op") // which would count the opponent too
			b.ReportMetric(float64(times[len(times)/2])/1e3, "median-µs")
			b.ReportMetric(float64(times[len(times)*99/100])/1e3, "p99-µs")
		})
	}
}

func timeGame(b *testing.B, bot, other *Bot, random *rand.Rand, drift float64) (spent time.Duration) {
	seat, s := bot.Games%2, bot.room.Game().Start()
	bots := seated(bot, other, seat)
	timed := func(player int, step func() error) {
		began := time.Now()
		if err := step(); err != nil {
			b.Fatal(err)
		}
		if player == seat {
			spent += time.Since(began)
		}
	}
	act := func(player int) (action int) {
		timed(player, func() (err error) { action, err = bots[player].Act(b.Context(), s, player); return err })
		return action
	}
	if r, is := other.agent.(*responder); is {
		timed(1-seat, func() error { return r.watch(b.Context(), bots, 1-seat) })
	}
	if bot.room.IsMatrix() {
		cell := []int{act(0), act(1)}
		s.(game.Joint).PlayAll(cell)
		payoff := s.Payoffs(nil)[0] + drift*uniform(Seed(uint64(bot.Games/1000), cell[0]<<16+cell[1]))
		for player, each := range bots {
			timed(player, func() error { return each.ObserveCell(player, cell[0], cell[1], payoff*float64(1-2*player)) })
		}
		return spent
	}
	for turn := s.Turn(); turn != game.Terminal; turn = s.Turn() {
		if turn == game.Chance {
			s.Play(s.Actions(turn, nil)[game.Pick(s.Chances(nil), random.Float64())])
		} else {
			s.Play(act(turn))
		}
	}
	for player, each := range bots {
		timed(player, func() error { return each.Observe(s, player) })
	}
	return spent
}
