package mcts_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/mcts"
)

// A textbook node is searched by recursion, in float64, with no proofs.
type textbook struct {
	state               game.State
	value               float64
	logits, visits, sum []float64
	children            map[int]*textbook
}

// A wide game is too long to end within a search, and has actions for more than one vector.
type wide struct{ mazeState }

func (*wide) Info() game.Info {
	return game.Info{Name: "wide", Players: 2, Actions: 19, PerfectInformation: true}
}
func (*wide) Start() game.State { return &wide{mazeState{maze: maze{players: 2, scale: 1}}} }

func (s *wide) CopyFrom(other game.State) { *s = *other.(*wide) }

func (s *wide) Turn() int {
	if s.moves == 100 {
		return game.Terminal
	}
	return s.draw(3, 2)
}

func (s *wide) Actions(_ int, dst []int) []int {
	for action := range 19 {
		dst = append(dst, action)
	}
	return dst
}

func newTextbook(s game.State) *textbook {
	hash := &s.(*wide).mazeState
	n := &textbook{state: s, value: float64(hash.draw(6, 1<<20))/(1<<19) - 1, visits: make([]float64, 19), sum: make([]float64, 19), children: map[int]*textbook{}}
	for action := range uint64(19) {
		n.logits = append(n.logits, float64(hash.draw(100+action, 1<<20))/(1<<18))
	}
	return n
}

func softmax(logits []float64) (p []float64) {
	for _, logit := range logits {
		p = append(p, math.Exp(logit-floats.LogSumExp(logits)))
	}
	return p
}

func (n *textbook) mean(action int, unvisited float64) float64 {
	if n.visits[action] == 0 {
		return unvisited
	}
	return n.sum[action] / n.visits[action]
}

// improved is the paper's logits + σ(completed Q).
func (n *textbook) improved() []float64 {
	var mass, weighted float64
	for action, p := range softmax(n.logits) {
		if n.visits[action] > 0 {
			mass, weighted = mass+p, weighted+p*n.mean(action, 0)
		}
	}
	total, logits := floats.Sum(n.visits), slices.Clone(n.logits)
	mixed := (n.value + total*weighted/max(mass, 1e-300)) / (1 + total)
	for action := range logits {
		logits[action] += (50 + slices.Max(n.visits)) * 0.1 * n.mean(action, mixed)
	}
	return logits
}

func (n *textbook) choose(method mcts.Method) int {
	total, scores := floats.Sum(n.visits), softmax(n.improved())
	for action, p := range softmax(n.logits) {
		if scores[action] -= n.visits[action] / (1 + total); method == mcts.PUCT {
			scores[action] = n.mean(action, n.value) + 1.5*p*math.Sqrt(1+total)/(1+n.visits[action])
		}
	}
	return floats.MaxIdx(scores)
}

// simulate returns the value for the node's player.
func (n *textbook) simulate(method mcts.Method, action int) (value float64) {
	child := n.children[action]
	if child == nil {
		child = newTextbook(oracle{game: new(wide)}.child(n.state, action))
		n.children[action], value = child, child.value
	} else {
		value = child.simulate(method, child.choose(method))
	}
	if child.state.Turn() != n.state.Turn() {
		value = -value
	}
	n.visits[action], n.sum[action] = n.visits[action]+1, n.sum[action]+value
	return value
}

// halve takes 16 actions through four phases of 32 simulations, and returns the winner. As in mctx,
// each turn goes to the best of the last round's actions that is still without one.
func (n *textbook) halve() int {
	actions := n.state.Actions(0, nil)
	sortFrom := func(first int) {
		scores := n.improved()
		slices.SortFunc(actions[first:], func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	}
	for count := 16; count > 1; count /= 2 {
		for range 32 / count {
			for k := range count {
				sortFrom(k)
				n.simulate(mcts.Gumbel, actions[k])
			}
			actions = actions[:count]
		}
	}
	sortFrom(0)
	return actions[0]
}

func TestAgainstATextbookSearch(t *testing.T) {
	const simulations = 128
	evaluator := evaluatorFunc(func(b *mcts.Batch) error {
		for k, s := range b.States {
			n := newTextbook(s)
			b.Values[k] = float32(n.value)
			for action, logit := range n.logits {
				b.Logits[19*k+action] = float32(logit)
			}
		}
		return nil
	})
	batch := randomPositions(new(wide), 20, 3, 1)
	for _, isa := range []string{"", "portable"} {
		t.Setenv("MATRIXGAME_ISA", isa)
		for _, method := range methods {
			s := searcher(t, new(wide), mcts.Options{Method: method, Simulations: simulations, Evaluator: evaluator, Leaves: 1, Exploration: 1.5})
			for k, r := range search(t, s, batch) {
				root, action := newTextbook(batch[k].State), r.Action
				var policy []float64
				if method == mcts.Gumbel {
					action, policy = root.halve(), softmax(root.improved())
				} else {
					for range simulations {
						root.simulate(method, root.choose(method))
					}
					policy = floats.ScaleTo(make([]float64, 19), 1.0/simulations, root.visits)
				}
				same := slices.EqualFunc(r.Visits, root.visits, func(a int, b float64) bool { return float64(a) == b })
				if !same || r.Action != action || r.Visits[action] != slices.Max(r.Visits) || !floats.EqualApprox(r.Policy, policy, 1e-4) {
					t.Errorf("%s: got %+v\nwant action %d, visits %v and policy %v", method, r, action, root.visits, policy)
				}
			}
		}
	}
}
