package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
)

// mute hides a game's Displayer, so that a player learns only its payoff at the end.
type mute struct{ game.Game }

type muteState struct{ game.State }

func (g mute) Start() game.State { return &muteState{g.Game.Start()} }

func (s *muteState) CopyFrom(other game.State) { s.State.CopyFrom(other.(*muteState).State) }

func (s *muteState) InfosetName(player int) string { return game.InfosetName(s.State, player) }

func variedRooms(t *testing.T) map[string]*Room {
	rooms := map[string]*Room{
		"4×7":           matrix(t, 4, 7, randomPayoffs(1, 28, 2, -1)),
		"9×3, offset":   matrix(t, 9, 3, randomPayoffs(2, 27, 1e3, 1e9)),
		"5×5, tiny":     matrix(t, 5, 5, randomPayoffs(3, 25, 1e-12, 0)),
		"Kuhn, unshown": open(t, mute{must(builtin.Load("kuhn_poker"))}),
	}
	for _, name := range []string{"kuhn_poker", "leduc_poker", "liars_dice(dice_sides=3)", "goofspiel(num_cards=3,returns_type=point_difference)", "patrol(targets=3,steps=3)"} {
		rooms[name] = load(t, name)
	}
	return rooms
}

func spanOf(t *testing.T, room *Room) float64 {
	return must(room.enumerate(t.Context())).Variants[0].Range()
}

func TestAdaptiveStatesItsRiskAndKeepsItsLimitAndFloor(t *testing.T) {
	for name, room := range variedRooms(t) {
		span, values := spanOf(t, room), valuesOf(t, room)
		options := AdaptiveOptions{Budget: span / 200, Limit: span / 50, Floor: 1e-4}
		bot, other := must(room.NewBot(must(room.Adaptive(t.Context(), options)), 1)), botOf(t, room, "cycle:20", 2)
		highest := 0.0
		for range 60 {
			for seat := range 2 {
				stated := bot.Agent().(*Adaptive).Risk(seat)
				exact := scoreOf(t, seated(bot, other, seat)...).BestResponses[1-seat] - values[1-seat]
				if highest = max(highest, stated); exact > stated+2e-6*span || stated > options.Limit*(1+1e-9) {
					t.Fatalf("%s: a best response gains %g; the stated risk is %g and the limit %g", name, exact, stated, options.Limit)
				}
				if _, policy, _ := bot.Strategy(t.Context(), seat); slices.Min(policy) < options.Floor*(1-1e-9) {
					t.Fatalf("%s: a probability is %g", name, slices.Min(policy))
				}
			}
			meanOf(t, bot, other, 3)
		}
		if highest <= options.Budget {
			t.Errorf("%s: it never risked more than %g, so the limit went untested", name, highest)
		}
	}
}

// A purist plays one pure strategy, which its number picks.
type purist int

func (p purist) Decide(_ context.Context, v *View, shares []float64) error {
	seed := uint64(p)
	for _, b := range v.Key() {
		seed = Seed(seed, int(b))
	}
	shares[seed%uint64(len(shares))] = 1
	return nil
}

// eachEnding calls visit with every way that a game between two bots can go, and its probability.
func eachEnding(t *testing.T, bots []*Bot, seat int, visit func(e *Ending, probability float64)) {
	room, turns := bots[0].room, game.InTurns(bots[0].room.Game())
	var walk func(s game.State, moves []Move, history []int, reach float64)
	walk = func(s game.State, moves []Move, history []int, reach float64) {
		turn := s.Turn()
		if turn == game.Terminal {
			e := &Ending{Player: seat, Payoff: s.Payoffs(nil)[seat], Moves: moves, state: game.Unturned(s)}
			if room.IsMatrix() {
				e.Cell = history
			}
			visit(e, reach)
			return
		}
		actions := s.Actions(turn, nil)
		shares := make([]float64, len(actions))
		if turn == game.Chance {
			shares = s.Chances(nil)
		} else if err := bots[turn].agent.Decide(t.Context(), &View{Player: turn, Actions: actions, room: room, state: s}, shares); err != nil {
			t.Fatal(err)
		}
		for a, share := range shares {
			if next, own := turns.Start(), slices.Clip(moves); share > 0 {
				if turn == seat {
					own = append(own, Move{s.Key(turn, nil), a, len(actions), share})
				}
				next.CopyFrom(s)
				next.Play(actions[a])
				walk(next, own, append(slices.Clip(history), actions[a]), reach*share)
			}
		}
	}
	walk(turns.Start(), nil, nil, 1)
}

func savings(a *Adaptive) float64 {
	var file struct {
		State struct {
			Bank struct{ Balance, Reserve float64 }
		}
	}
	if err := json.Unmarshal(must(a.MarshalJSON()), &file); err != nil {
		panic(err)
	}
	return file.State.Bank.Balance + file.State.Bank.Reserve
}

// The guarantee follows if savings, which start at 0 and are never negative, expect to grow by no more than
// budget + payoff − value. This sums that exactly, over every ending, after play that has filled the bank or emptied it.
func TestSavingsNeverOutgrowWinnings(t *testing.T) {
	rooms := variedRooms(t)
	for _, name := range []string{"4×7", "kuhn_poker", "Kuhn, unshown"} {
		room := rooms[name]
		span, values, kind := spanOf(t, room), valuesOf(t, room), must(room.Adaptive(t.Context(), AdaptiveOptions{}))
		bot, twin, tightest := must(room.NewBot(kind, 1)), must(kind.New()).(*Adaptive), math.Inf(1)
		for round, teacher := range []string{"always:0", "always:0", "always:0", "best-response", "uniform", "always:1", "best-response", "best-response"} {
			meanOf(t, bot, botOf(t, room, teacher, 2), []int{5, 30, 100}[round%3])
			state, before := must(bot.Agent().(*Adaptive).MarshalJSON()), savings(bot.Agent().(*Adaptive))
			for k := range 6 {
				seat, other := k%2, must(room.NewBot(Of("purist", purist(6*round+k)), 0))
				if k < 2 {
					other = botOf(t, room, "best-response", 0)
					if err := other.agent.(*responder).watch(t.Context(), seated(bot, other, seat), 1-seat); err != nil {
						t.Fatal(err)
					}
				}
				slack := 0.0
				eachEnding(t, seated(bot, other, seat), seat, func(e *Ending, probability float64) {
					if err := twin.UnmarshalJSON(state); err != nil {
						t.Fatal(err)
					} else if err := twin.Observe(e); err != nil {
						t.Fatal(err)
					}
					slack += probability * ((kind.Budget+e.Payoff-values[seat])/span - (savings(twin) - before))
				})
				if tightest = min(tightest, slack); slack < -2e-6 {
					t.Errorf("%s, after %s: savings outgrow winnings by %g", name, teacher, -slack)
				}
			}
		}
		if tightest > 1e-3 {
			t.Errorf("%s: no case came within %g of the bound", name, tightest)
		}
	}
}

// In a matrix the bound holds for every run of the opponent's moves, and not just in the mean.
func TestBaitAndSwitchGainsNothing(t *testing.T) {
	for seed := range uint64(8) {
		rows, cols := 2+int(seed), 9-int(seed)
		room := matrix(t, rows, cols, randomPayoffs(seed, rows*cols, 10, 50))
		values, bot, dealer := valuesOf(t, room), botOf(t, room, "adaptive", seed), room.NewDealer()
		others, ahead := []*Bot{botOf(t, room, "cycle:7", 0), botOf(t, room, "best-response", 0)}, 0.0
		for k := range 600 {
			seat, bots := k%2, seated(bot, others[k/(10+10*int(seed))%2], k%2)
			if r, is := bots[1-seat].agent.(*responder); is {
				_ = r.watch(t.Context(), bots, 1-seat)
				bots[1-seat].table.known = nil
			}
			if ahead += scoreOf(t, bots...).Values[seat] - values[seat] + bot.kind.Budget; ahead < -1e-5*float64(k+1) {
				t.Fatalf("%d×%d: after %d games it is %g behind its guarantee", rows, cols, k+1, -ahead)
			}
			must(dealer.Play(t.Context(), bots, 0))
		}
	}
}

// gapShare is how much of the way from the equilibrium's winnings to the best response's an agent expects.
func gapShare(t *testing.T, room *Room, bot *Bot, opponent string, games int) float64 {
	const looks = 50
	other, equilibrium := botOf(t, room, opponent, 2), botOf(t, room, "equilibrium", 3)
	var got, gap float64
	for range looks {
		meanOf(t, bot, other, games/looks)
		for seat := range 2 {
			base := scoreOf(t, seated(equilibrium, other, seat)...)
			got += scoreOf(t, seated(bot, other, seat)...).Values[seat] - base.Values[seat]
			gap += base.BestResponses[seat] - base.Values[seat]
		}
	}
	return got / gap
}

func TestAdaptiveExploitsInEveryKindOfGame(t *testing.T) {
	for name, room := range variedRooms(t) {
		// In poker, always:0 folds and never shows a card.
		for opponent, least := range map[string]float64{"always:0": 0.8, "always:1": 0.8, "uniform": 0.55} {
			share := gapShare(t, room, botOf(t, room, "adaptive", 1), opponent, 2000)
			if !(share >= least) {
				t.Errorf("%s: against %s it gets %.2f of the gap", name, opponent, share)
			}
		}
	}
}

// With a hard limit, to mix the equilibrium with a best response gets far less than a restricted response can.
func TestASmallLimitIsSpentWell(t *testing.T) {
	room := load(t, "leduc_poker")
	share := gapShare(t, room, botOf(t, room, "adaptive:limit=0.1", 1), "always:Call", 3000)
	if share < 0.55 {
		t.Errorf("it gets %.2f of the gap", share)
	}
}

func TestAdaptiveIsBlindToScaleAndOffset(t *testing.T) {
	var want float64
	for k, units := range [][2]float64{{1, 0}, {1e-9, 0}, {1e200, 0}, {3, -1e6}} {
		room := matrix(t, 6, 4, randomPayoffs(5, 24, units[0], units[1]))
		// The seats take turns, so the offset cancels.
		got := meanOf(t, botOf(t, room, "adaptive", 1), botOf(t, room, "cycle:50", 2), 1000) / units[0]
		if k == 0 {
			want = got
		}
		if !(math.Abs(got-want) < 0.005) || got < 0.2 {
			t.Errorf("scale and offset %v: it gets %v, and %v without them", units, got, want)
		}
	}
}

// A world is the true payoffs of a matrix, of which the row player's bot knows only its results.
type world struct {
	rows, cols int
	payoffs    []float64
	noise      float64 // a standard deviation, or coin
	random     *rand.Rand
}

// coin is the noise of results that are 1 or 0, with the payoff as their chance.
const coin = -1

// play returns what the bot's strategies expect a game. The column is given, or else is the best response.
func (w *world) play(t testing.TB, bot *Bot, col, games int) float64 {
	total, start := 0.0, bot.room.Game().Start()
	for range games {
		row := must(bot.Act(t.Context(), start, 0))
		expected := make([]float64, w.cols)
		for i, share := range bot.shares {
			for j := range expected {
				expected[j] += share * w.payoffs[i*w.cols+j]
			}
		}
		j := col
		if j < 0 {
			j = slices.Index(expected, slices.Min(expected))
		}
		total += expected[j]
		result := w.payoffs[row*w.cols+j]
		if w.noise == coin {
			result = math.Floor(result + w.random.Float64())
		} else {
			result += w.noise * w.random.NormFloat64()
		}
		if err := bot.ObserveCell(0, row, j, result); err != nil {
			t.Fatal(err)
		}
	}
	return total / float64(games)
}

func TestAdaptiveRecoversWhenPayoffsChange(t *testing.T) {
	const seeds = 10
	for _, c := range []struct {
		size, games int
		noise, most float64 // the shortfall, as a share of the range
	}{{3, 200, 0, 0.003}, {6, 400, 0, 0.003}, {20, 1500, 0, 0.01}, {6, 1000, 0.1, 0.01}, {3, 3000, coin, 0.03}} {
		for _, col := range []int{0, -1} {
			var stale, short float64
			for seed := range uint64(seeds) {
				w := &world{c.size, c.size, randomPayoffs(seed, c.size*c.size, 1, 0), c.noise, rand.New(rand.NewPCG(seed, 2))}
				room := matrix(t, w.rows, w.cols, w.payoffs)
				bot := botOf(t, room, "adaptive", seed)
				w.play(t, bot, col, 200)

				w.payoffs = randomPayoffs(100+seed, len(w.payoffs), 1, 0)
				best := valuesOf(t, matrix(t, w.rows, w.cols, w.payoffs))[0]
				for row := 0; col >= 0 && row < w.rows; row++ {
					best = max(best, w.payoffs[row*w.cols+col])
				}
				stale += (best - w.play(t, bot, col, 1)) / seeds
				w.play(t, bot, col, c.games)
				short += (best - w.play(t, bot, col, 200)) / seeds
			}
			if t.Logf("%+v, column %d: %.4f, from %.4f", c, col, short, stale); !(short <= c.most) || stale < 0.1 {
				t.Errorf("%+v, column %d: it is short by %.4f, and was by %.4f", c, col, short, stale)
			}
		}
	}
}

func TestNoiseDoesNotSpoilARightTable(t *testing.T) {
	for _, c := range [][2]float64{{0.5, 1}, {coin, 1}, {coin, 4}} {
		short := 0.0
		for seed := range uint64(10) {
			w := &world{5, 5, randomPayoffs(seed, 25, 1, 0), c[0], rand.New(rand.NewPCG(seed, 2))}
			for k, payoff := range w.payoffs {
				w.payoffs[k] = math.Pow(payoff, c[1]) // which makes wins rare
			}
			room := matrix(t, 5, 5, w.payoffs)
			short += (valuesOf(t, room)[0] - w.play(t, botOf(t, room, "adaptive", seed), -1, 5000)) / 10
		}
		if short > 0.002 {
			t.Errorf("noise and power %v: it is short of the value by %g", c, short)
		}
	}
}

func TestAdaptiveRecoversInBothSeatsWhenTheRulesReverse(t *testing.T) {
	room, reversed := load(t, "matrix_rps"), matrix(t, 3, 3, []float64{0, 1, -1, -1, 0, 1, 1, -1, 0})
	bot, rock := botOf(t, room, "adaptive", 1), botOf(t, room, "always:Rock", 2)
	before := meanOf(t, bot, rock, 500)
	after, dealer := 0.0, reversed.NewDealer()
	for k := range 500 {
		after += must(dealer.Play(t.Context(), seated(bot, rock, k%2), 0))[k%2] / 500
	}
	if before < 0.95 || after < 0.9 {
		t.Errorf("it won %v a game before, and %v after", before, after)
	}
}

func TestAdaptiveRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"connect_four", "adaptive", "too large to enumerate"}, {"kuhn_poker(players=3)", "adaptive", "two players"},
		{"first_sealed_auction(max_value=3)", "adaptive", "the sum varies"}, {"kuhn_poker", "adaptive:floor=0.2", "raise the budget"},
		{"matrix_rps", "adaptive:floor=0.4", "at most 1/3"}, {"kuhn_poker", "adaptive:budget=1e-300", "over the budget"},
		{"matrix_rps", "adaptive:budget=inf", "finite"}, {"matrix_rps", "adaptive:memory=0.5", "at least 1"},
	} {
		if _, err := load(t, c[0]).Named(t.Context(), c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s in %s: got %v, want %q", c[1], c[0], err, c[2])
		}
	}
}

// A spoiler plays what would have beaten the other's last action.
type spoiler struct{ next int }

func (s *spoiler) Decide(_ context.Context, _ *View, shares []float64) error {
	shares[s.next] = 1
	return nil
}

func (s *spoiler) Observe(e *Ending) error {
	s.next = (e.Cell[1-e.Player] + 1) % 3
	return nil
}

func TestAdaptiveLearnsPatterns(t *testing.T) {
	room := load(t, "matrix_rps")
	for _, other := range []*Bot{botOf(t, room, "cycle:1", 2), botOf(t, room, "cycle:3", 2), must(room.NewBot(Of("spoiler", new(spoiler)), 2))} {
		bot, dealer, total := botOf(t, room, "adaptive", 1), room.NewDealer(), 0.0
		for k := range 1000 {
			total += must(dealer.Play(t.Context(), []*Bot{bot, other}, uint64(k)))[0]
		}
		if total < 800 {
			t.Errorf("it wins %v from %s in 1,000 games", total, other.kind.Name)
		}
	}
}
