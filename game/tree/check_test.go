package tree_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
)

func TestFaultsAreNamed(t *testing.T) {
	endless := move(0, "again", nil)
	endless.children[0] = chance([]float64{1}, nil)
	endless.children[0].children[0] = endless.children[0]
	for _, c := range []struct {
		root      *node
		message   string
		is        error
		onlyCheck bool
	}{
		{root: move(0, "a", choice(0, "b"), choice(0, "b")), message: `after the moves [1]: imperfect recall: player 0 reaches the information set "b"`, is: tree.ErrRecall},
		{root: coin(move(0, "a", choice(0, "c")), move(0, "b", choice(0, "c"))), message: "imperfect recall", is: tree.ErrRecall},
		{root: move(0, "a", choice(0, "a"), pays(0, 0)), message: "imperfect recall", is: tree.ErrRecall},
		{root: move(1, "a", chance([]float64{0.5, 0.4}, pays(0, 0), pays(1, 1))), message: "[0]: chance does not sum to 1: its probabilities sum to 0.9", is: tree.ErrChance},
		{root: coin(choice(1, "a"), choice(1, "a").with(func(n *node) { n.actions = []int{0, 2} })), message: `has [0 2] at "a" here, and [0 1] elsewhere`, is: tree.ErrActions},
		{root: coin(choice(1, "a"), move(1, "a", pays(0, 0))), message: "differing actions", is: tree.ErrActions},
		{root: chance([]float64{1.5, -0.5}, pays(0, 0), pays(1, 1)), message: "probability of -0.5"},
		{root: chance([]float64{1}, pays(0, 0), pays(1, 1)), message: "2 outcomes but 1 probabilities"},
		{root: move(0, "a"), message: "no legal action"},
		{root: choice(2, "a"), message: "turn of player 2"},
		{root: choice(game.Simultaneous, "a"), message: "no method PlayAll"},
		{root: choice(0, "a").with(func(n *node) { n.actions = []int{1, 4} }), message: "action 4, but Info.Actions allows only 0 to 3"},
		{root: choice(0, "a").with(func(n *node) { n.actions = []int{1, 1} }), message: "action 1 twice"},
		{root: pays(1), message: "2 players but 1 payoffs"},
		{root: pays(1, math.NaN()), message: "player 1 has a payoff of NaN"},
		{root: endless, message: "and more: the game goes on", is: tree.ErrEndless},
		{root: choice(0, "\xff"), message: "UTF-8", onlyCheck: true},
		{root: coin(choice(0, "a"), choice(0, "a").with(func(n *node) { n.feature = 1 })), message: "show what it cannot know", onlyCheck: true},
	} {
		_, compiling := tree.Compile(t.Context(), scripted(c.root), tree.Options{})
		errs := []error{tree.Check(t.Context(), scripted(c.root)), compiling}
		if c.onlyCheck {
			errs = errs[:1]
		}
		for _, err := range errs {
			if err == nil || !strings.Contains(err.Error(), c.message) || c.is != nil && !errors.Is(err, c.is) {
				t.Errorf("got %v, want %q", err, c.message)
			}
		}
	}
}

func TestPerfectInformationIsHeldToItsPromise(t *testing.T) {
	for key, honest := range map[string]bool{"a": false, "b": true} {
		g := scripted(coin(choice(0, "a"), choice(0, key)))
		g.info.PerfectInformation = true
		if err := tree.Check(t.Context(), g); (err == nil) != honest || err != nil && !strings.Contains(err.Error(), "declares perfect information") {
			t.Errorf("with the keys a and %s: %v", key, err)
		}
	}
}

// A counter is a game of counting to a length in ones and twos, with one flaw.
type counter struct {
	flaw   string
	length int
	moves  []byte
	total  int
}

func (c *counter) Info() game.Info   { return game.Info{Name: "counter", Players: 1, Actions: 2} }
func (c *counter) Start() game.State { return &counter{c.flaw, c.length, make([]byte, 0, c.length), 0} }

func (c *counter) Turn() int {
	if c.total >= c.length {
		return game.Terminal
	}
	return 0
}

func (c *counter) Actions(_ int, dst []int) []int  { return append(dst, 0, 1) }
func (c *counter) Chances(dst []float64) []float64 { return dst }
func (c *counter) Play(action int) {
	c.moves, c.total = append(c.moves, '0'+byte(action)), c.total+1+action
}

func (c *counter) Payoffs(dst []float64) []float64 {
	if c.flaw == "late" && c.moves[0] == '1' {
		return dst
	}
	return append(dst, float64(c.total))
}

func (c *counter) Key(_ int, dst []byte) []byte {
	if c.flaw == "own slice" {
		return c.moves
	}
	return append(dst, c.moves...)
}

func (c *counter) CopyFrom(other game.State) {
	from := other.(*counter)
	if c.moves = append(c.moves[:0], from.moves...); c.flaw == "shared" {
		c.moves = from.moves
	}
	if c.flaw != "forgotten" {
		c.total = from.total
	}
}

func TestCheckFindsFlawsInStates(t *testing.T) {
	for flaw, message := range map[string]string{
		"": "", "shared": "not share them", "forgotten": "leaves something out", "own slice": "must append",
		"late": "1 players but 0 payoffs", // beyond the part that is walked whole
	} {
		err := tree.Check(t.Context(), &counter{flaw: flaw, length: map[bool]int{false: 6, true: 26}[flaw == "late"]})
		if (err == nil) != (message == "") || err != nil && !strings.Contains(err.Error(), message) {
			t.Errorf("flaw %q: got %v, want %q", flaw, err, message)
		}
	}
}
