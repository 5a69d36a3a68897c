package builtin_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
)

func TestSizesAndUniformValues(t *testing.T) {
	for text, want := range map[string]census{
		"kuhn_poker":               {58, 30, 4, 5, []int{6, 6}, []int{12, 12}, []float64{0.125, -0.125}},
		"leduc_poker":              {9457, 5520, 157, 11, []int{468, 468}, []int{1092, 1092}, []float64{-0.078125, 0.078125}},
		"liars_dice(dice_sides=4)": {8181, 4080, 5, 11, []int{512, 512}, []int{1020, 1020}, []float64{-0.015625, 0.015625}},
		"blotto":                   {1 + 66 + 66*66, 66 * 66, 0, 2, []int{1, 1}, []int{66, 66}, []float64{0, 0}},

		"goofspiel(num_cards=4,imp_info=True,points_order=descending)": {
			1077, 576, 0, 6, []int{81, 81}, []int{174, 174}, []float64{0, 0},
		},
	} {
		checkCensus(t, load(t, text), want)
	}
}

func TestPayoffs(t *testing.T) {
	for _, c := range []struct {
		why, text string
		history   []int
		want      []float64
	}{
		{"the best card folds", "kuhn_poker(players=3,ante=2,bet=5)", []int{3, 0, 1, 0, 1, 1, 0}, []float64{-2, -7, 9}},
		{"a pair beats a king", "leduc_poker(ante=3,raise1=0.5,raise2=7)", []int{0, 4, 2, 2, 1, 1, 2, 1}, []float64{11, -11}},
		{"a raise is folded to", "leduc_poker(raise2=7)", []int{0, 4, 1, 1, 1, 2, 2, 0}, []float64{-8, 8}},
		{"equal ranks share", "leduc_poker(players=3)", []int{6, 7, 0, 1, 1, 1, 2, 1, 1, 1}, []float64{0.5, 0.5, -1}},
		{"a six is wild", "liars_dice", []int{2, 5, 8, 12}, []float64{1, -1}},
		{"a false bid", "liars_dice", []int{2, 4, 8, 12}, []float64{-1, 1}},
		{"two ones", "liars_dice(bidding_rule=reset-quantity)", []int{1, 1, 1, 12}, []float64{-1, 1}},
		{"the last round plays itself", "goofspiel(num_cards=3,returns_type=total_points)", []int{2, 1, 1, 0, 2, 0}, []float64{1, 2}},
		{"paper beats rock", "matrix_rps", []int{0, 1}, []float64{-1, 1}},
		{"[0,0,3] loses to [1,1,1]", "blotto(coins=3)", []int{0, 5}, []float64{-1, 1}},
		{"the reserve is met", "first_sealed_auction(reserve=3)", []int{9, 5, 3, 3, 1}, []float64{0, 2}},
		{"the reserve is missed", "first_sealed_auction(reserve=3.5)", []int{9, 5, 3, 3, 1}, []float64{0, 0}},
		{"the guard is elsewhere", "patrol", []int{3, 5, 2, 3, 1}, []float64{-4, 4}},
		{"the guard arrives", "patrol", []int{0, 4, 4}, []float64{-1, 1}},
		{"the guard stays", "patrol(detection=0.5,slope=2)", []int{1, 1, 1}, []float64{-0.75, 0.75}},
	} {
		s := after(load(t, c.text), c.history...)
		if s.Turn() != game.Terminal {
			t.Fatalf("%s: the game goes on", c.why)
		}
		if got := s.Payoffs([]float64{99})[1:]; !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%s: payoffs %v, want %v", c.why, got, c.want)
		}
	}
}

func TestSkew(t *testing.T) {
	for _, c := range []struct {
		text    string
		history []int
		weights []float64
	}{
		{"leduc_poker(skew=4)", nil, []float64{1, 1, 2, 2, 4, 4}},
		{"leduc_poker(skew=4)", []int{2}, []float64{1, 1, 2, 4, 4}},
		{"first_sealed_auction(max_value=4,skew=0.125)", nil, []float64{8, 4, 2, 1}},
	} {
		floats.Scale(1/floats.Sum(c.weights), c.weights)
		if got := after(load(t, c.text), c.history...).Chances([]float64{99})[1:]; !floats.EqualApprox(got, c.weights, 1e-15) {
			t.Errorf("%s after %v: chances %v, want %v", c.text, c.history, got, c.weights)
		}
	}
}

func TestPatrolMoves(t *testing.T) {
	for _, c := range []struct {
		why, text     string
		history, want []int
	}{
		{"a ring closes", "patrol", []int{0, 5}, []int{0, 1, 4}},
		{"a line begins", "patrol(layout=line)", []int{0, 5}, []int{0, 1}},
		{"a line ends", "patrol(layout=line)", []int{4, 5}, []int{3, 4}},
		{"there is time to wait", "patrol", []int{0, 5, 0}, []int{0, 1, 2, 3, 4, 5}},
		{"there is no time to wait", "patrol", []int{0, 5, 0, 5, 0}, []int{0, 1, 2, 3, 4}},
	} {
		if s := after(load(t, c.text), c.history...); !slices.Equal(s.Actions(s.Turn(), nil), c.want) {
			t.Errorf("%s: actions %v, want %v", c.why, s.Actions(s.Turn(), nil), c.want)
		}
	}
}

func TestOpenSpielsTensors(t *testing.T) {
	for _, c := range []struct {
		text          string
		history, ones []int
		features      int
	}{
		{"kuhn_poker", []int{2, 0, 0, 1}, []int{0, 4, 5, 8}, 11},
		{"leduc_poker", []int{0, 4, 1, 2, 1, 3, 2}, []int{1, 6, 11, 14, 17, 18, 23}, 30},
		{"liars_dice", []int{2, 5, 8}, []int{1, 7, 16}, 21},
	} {
		g := load(t, c.text)
		s, got, want := after(g, c.history...), make([]float32, g.Info().Features), make([]float32, c.features)
		for _, i := range c.ones {
			want[i] = 1
		}
		if s.(game.Encoder).Encode(s.Turn(), got); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.text, got, want)
		}
	}
}

func TestViewsKeepSecrets(t *testing.T) {
	for _, text := range small {
		g, views := load(t, text), map[string]string{}
		walk(g, func(s game.State, _ int, _ float64) {
			if player := s.Turn(); player >= 0 {
				key, view := string(s.Key(player, []byte{byte(player)})), s.(game.Displayer).View(player)
				if other, ok := views[key]; ok && other != view {
					t.Fatalf("%s: one information set looks like %q and like %q", text, view, other)
				}
				views[key] = view
			}
		})
	}
}

func TestMatrix(t *testing.T) {
	payoffs := []float64{1, 2, 3, 4, 5, 6}
	g, err := builtin.Matrix("table", 2, 3, payoffs, []string{"up", "down"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	clear(payoffs)
	if want := (game.Info{Name: "table", Players: 2, Actions: 3, Features: 2, PerfectInformation: true}); g.Info() != want {
		t.Errorf("got %+v, want %+v", g.Info(), want)
	}
	s := g.Start()
	got := fmt.Sprintln(s.Actions(0, nil), s.Actions(1, nil), game.ActionName(s, 0, 1), game.ActionName(s, 1, 2),
		after(g, 1, 0).Payoffs(nil))
	if want := "[0 1] [0 1 2] down 2 [4 -4]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for want, c := range map[string]struct {
		rows, cols int
		payoffs    []float64
		labels     []string
	}{
		"0 rows":                 {0, 0, nil, nil},
		"3 payoffs":              {1, 2, []float64{1, 2, 3}, nil},
		"row 1, column 2 is NaN": {1, 2, []float64{1, math.NaN()}, nil},
		"3 labels for 2 columns": {1, 2, []float64{1, 2}, []string{"a", "b", "c"}},
	} {
		if _, err := builtin.Matrix("", c.rows, c.cols, c.payoffs, nil, c.labels); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
