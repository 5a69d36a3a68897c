package flop_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/flop"
	"github.com/matrixgame/matrixgame/game/gametest"
	"github.com/matrixgame/matrixgame/game/poker"
)

func newGame(t *testing.T, ranks, suits int) *flop.Game {
	t.Helper()
	g, err := flop.New("flop_holdem", ranks, suits)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// play deals both hands and then the flop, each from its lowest card, as the moves come to need them.
func play(t *testing.T, g *flop.Game, names, moves string) game.State {
	t.Helper()
	cards, err := poker.ParseCards(names)
	if err != nil {
		t.Fatal(err)
	}
	s := g.Start()
	for _, move := range "////" + strings.ReplaceAll(moves, "/", "///") {
		action := strings.IndexRune("fcr", move)
		if move == '/' {
			action, cards = int(cards[0]), cards[1:]
		}
		if (s.Turn() == game.Chance) != (move == '/') || !slices.Contains(s.Actions(s.Turn(), nil), action) {
			t.Fatalf("%s %s: %c is not legal", names, moves, move)
		}
		s.Play(action)
	}
	return s
}

func TestRulesPassTheChecker(t *testing.T) { gametest.Check(t, newGame(t, 13, 4)) }

func TestBetting(t *testing.T) {
	const deal = "KhAs 7c7d 2c9dKd"
	g := newGame(t, 13, 4)
	for moves, want := range map[string][]int{ // the player, and then its actions
		"": {0, 0, 1, 2}, "c": {1, 1, 2}, "r": {1, 0, 1, 2}, "rr": {0, 0, 1, 2}, "rrr": {1, 0, 1}, "crrr": {0, 0, 1},
		"cc/": {1, 1, 2}, "rrrc/c": {0, 1, 2}, "rc/rrr": {0, 0, 1, 2}, "rc/rrrr": {1, 0, 1}, "rc/crrrr": {0, 0, 1},
	} {
		s := play(t, g, deal, moves)
		if got := s.Actions(s.Turn(), []int{s.Turn()}); !slices.Equal(got, want) {
			t.Errorf("after %q: %v, want %v", moves, got, want)
		}
	}
	for history, want := range map[[2]string]float64{
		{deal, "f"}: -50, {deal, "rf"}: 100, {deal, "crf"}: -100, {deal, "rrrf"}: 300, {deal, "rc/rf"}: -200,
		{deal, "cc/cc"}: 100, {deal, "crrrc/crrrrc"}: 800, {"KhAs 7c7d 2c7hKd", "rc/rc"}: -300, {"KhAs KcAc 2c7hKd", "rc/rc"}: 0,
	} {
		if s := play(t, g, history[0], history[1]); s.Turn() != game.Terminal || !slices.Equal(s.Payoffs(nil), []float64{want, -want}) {
			t.Errorf("%v: the payoffs are not ±%v", history, want)
		}
	}
	if got, each := g.Infosets(), 4*1326+35*1326*19600; got[0] != each || got[1] != each {
		t.Errorf("%v information sets, want %d each", got, each)
	}
}

func TestEveryDealIsAsLikely(t *testing.T) {
	g, deals := newGame(t, 3, 3), 0
	var walk func(s game.State, chance float64)
	walk = func(s game.State, chance float64) {
		for s.Turn() >= 0 {
			s.Play(flop.Call)
		}
		if s.Turn() == game.Terminal {
			if deals++; math.Abs(chance*36*21*10-1) > 1e-12 {
				t.Fatalf("a deal has the chance %v", chance)
			}
			return
		}
		for k, card := range s.Actions(game.Chance, nil) {
			next := g.Start()
			next.CopyFrom(s)
			next.Play(card)
			walk(next, chance*s.Chances(nil)[k])
		}
	}
	if walk(g.Start(), 1); deals != 36*21*10 {
		t.Errorf("%d deals", deals)
	}
}

func TestText(t *testing.T) {
	g := newGame(t, 13, 4)
	s := play(t, g, "KhAs 7c7d 2c9dKd", "rc/cr")
	want := `You are the big blind
Your cards: 7d 7c (a pair)
Flop: Kd 9d 2c
Before the flop: they raise, you call
On the flop: you check, they bet
Pot: 500, of which you put in 200
To call: 100`
	if got, name := s.(game.Displayer).View(1), game.InfosetName(s, 1); got != want || name != "7d7c/Kd9d2c:rc/cr" {
		t.Errorf("%s is shown as\n%s", name, got)
	}
	for moves, shown := range map[string]bool{"rc/crc": true, "rc/crf": false} {
		if view := play(t, g, "KhAs 7c7d 2c9dKd", moves).(game.Displayer).View(1); strings.Contains(view, "As Kh") != shown {
			t.Errorf("after %s:\n%s", moves, view)
		}
	}
}

// The exact evaluation of networks rests on the first half of this, and their learning on the second.
func TestFeaturesHideTheNamesOfSuitsAndNothingElse(t *testing.T) {
	g, random := newGame(t, 13, 4), rand.New(rand.NewPCG(1, 2))
	nodes := slices.DeleteFunc(slices.Clone(g.Nodes()), func(n *flop.Node) bool { return n.Turn < 0 })
	encode := func(at flop.Infoset) (features [flop.Features]float32) {
		g.Encode(at, features[:])
		return features
	}
	kinds := map[[flop.Features]float32]string{}
	for k := range 6000 {
		cards := random.Perm([]int{8, 12, poker.Cards}[k%3]) // with few cards, sets meet their like
		at := flop.Infoset{Node: nodes[random.IntN(len(nodes))], Hand: poker.NewHand(poker.Card(cards[0]), poker.Card(cards[1]))}
		if at.Node.Late {
			at.Board = poker.SetOf(poker.Card(cards[2]), poker.Card(cards[3]), poker.Card(cards[4]))
		}
		features, kind := encode(at), at.String()
		if again, err := g.ParseInfoset(at.Node.Turn, kind); again != at || err != nil {
			t.Fatalf("%v is read as %v: %v", at, again, err)
		}
		for _, p := range poker.Permutations() {
			image := flop.Infoset{Node: at.Node, Board: p.Set(at.Board), Hand: p.Hand(at.Hand)}
			if kind = min(kind, image.String()); encode(image) != features {
				t.Fatalf("%v and %v have different features", at, image)
			}
		}
		if other := cmp.Or(kinds[features], kind); other != kind {
			t.Fatalf("%v and %v have the same features", kind, other)
		}
		kinds[features] = kind
	}
	if len(kinds) > 5000 {
		t.Errorf("only %d sets met their like", 6000-len(kinds))
	}
}

func TestStrengthCountsTheHandsThatWin(t *testing.T) {
	g, random := newGame(t, 13, 4), rand.New(rand.NewPCG(3, 4))
	late, flops := g.Nodes()[slices.IndexFunc(g.Nodes(), func(n *flop.Node) bool { return n.Late })], slices.Collect(g.Flops())
	for range 300 {
		board := flops[random.IntN(len(flops))]
		h, beaten := g.Hands(board)[random.IntN(1176)], 0.0
		for _, other := range g.Hands(board | h.Set()) {
			beaten += float64(1+cmp.Compare((other.Set()|board).Strength(), (h.Set()|board).Strength())) / 2 / 1081
		}
		features, got := make([]float32, flop.Features), make([]float64, 32)
		g.Encode(flop.Infoset{Node: late, Board: board, Hand: h}, features)
		for k := range got {
			got[k] = float64(features[flop.Features-32+k])
		}
		if want := min(32, math.Floor(33*(1-math.Sqrt(beaten)))); floats.Sum(got) != want {
			t.Fatalf("%v on %x has the level %v, want %v", h, board, floats.Sum(got), want)
		}
	}
}
