package endgame

import (
	"context"

	"github.com/matrixgame/matrixgame/game/poker"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

// Score is the certificate. It gives what each player expects, and the most that it could if it
// alone changed what it is free to change. It works in float64 from the weights alone, and deals
// every river, so it rests on neither a device nor the symmetries. With 0 threads it uses all cores.
func (s *Strategy) Score(ctx context.Context, threads int) (values, best [2]float64, err error) {
	g := s.Game
	e, t, pairs := newEvaluator(ctx, s, threads), g.Boards[0].table(), g.Pairs()
	for p := range values {
		own, worths := g.Weights(p), e.worths(t, 0, p, g.Weights(1-p))
		for k, h := range t.hands[p] {
			values[p] += own[h] * worths[k].expected / pairs
			best[p] += own[h] * worths[k].best / pairs
		}
	}
	return values, best, ctx.Err()
}

// A worth is a hand's counterfactual value if it goes on by the strategy, and at its best.
type worth struct{ expected, best float64 }

// riverShares is the number of runs of rivers that are summed apart. It is fixed, so that the sums
// do not depend on the number of threads.
const riverShares = 16

// An evaluator walks a strategy depth first.
type evaluator struct {
	*Strategy
	ctx     context.Context
	walkers []walker // [thread]
	rivers  []table
	sums    [riverShares][]worth // [hand]
}

// A walker is one thread's memory.
type walker struct {
	*evaluator
	frames []*frame
	depth  int
	won    poker.Vector
}

// A frame serves one node on the way down.
type frame struct {
	reach  poker.Vector
	shares []float64
	worths []worth
}

func newEvaluator(ctx context.Context, s *Strategy, threads int) *evaluator {
	e := &evaluator{Strategy: s, ctx: ctx, walkers: make([]walker, min(parallel.Threads(threads), riverShares))}
	for k := range e.walkers {
		e.walkers[k].evaluator = e
	}
	return e
}

// worths has the worth of each of the player's hands on the table, given the opponent's reach.
func (e *evaluator) worths(t table, node int32, player int, reach *poker.Vector) []worth {
	out := make([]worth, len(t.hands[player]))
	e.walkers[0].add(out, t, node, player, reach)
	return out
}

func cleared[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

func (w *walker) push() *frame {
	if w.depth++; w.depth > len(w.frames) {
		w.frames = append(w.frames, new(frame))
	}
	return w.frames[w.depth-1]
}

// add adds the worths below a node to out. It reads reach only for the opponent's hands on the table.
func (w *walker) add(out []worth, t table, node int32, player int, reach *poker.Vector) {
	g := w.Game
	switch n := &g.Nodes[node]; n.Kind {
	case Deal:
		w.deal(out, t, n, player, reach)
	case Decision:
		if w.ctx.Err() == nil {
			w.decide(out, t, node, player, reach)
		}
	default:
		if n.Kind == Folded {
			t.ranking.Fold(&w.won, reach)
		} else {
			t.ranking.Showdown(&w.won, reach)
		}
		payoff := g.Payoff(n, player)
		for k, h := range t.hands[player] {
			won := payoff * w.won[h]
			out[k] = worth{out[k].expected + won, out[k].best + won}
		}
	}
}

func (w *walker) decide(out []worth, t table, node int32, player int, reach *poker.Vector) {
	n, f := &w.Game.Nodes[node], w.push()
	defer func() { w.depth-- }()
	actions, width := int(n.Count), t.Width(int(n.Player))
	if cap(f.shares) < actions*width {
		f.shares = make([]float64, actions*width)
	}
	w.Shares(f.shares[:actions*width], t.Board, n)
	if int(n.Player) != player {
		clear(f.reach[:])
		for a := range actions {
			shares := f.shares[a*width:][:width]
			for k, h := range t.hands[n.Player] {
				f.reach[h] = reach[h] * shares[k]
			}
			w.add(out, t, n.First+int32(a), player, &f.reach)
		}
		return
	}

	hands, lock := len(out), w.Game.Lock(t.index, node)
	f.worths = cleared(f.worths, 2*hands)
	below, here := f.worths[:hands], f.worths[hands:][:hands]
	for a := range actions {
		w.add(below, t, n.First+int32(a), player, reach)
		for k, share := range f.shares[a*width:][:hands] {
			here[k].expected += share * below[k].expected
			if lock != nil && lock[n.Cell(0, k)] >= 0 {
				here[k].best += share * below[k].best
			} else if a == 0 {
				here[k].best = below[k].best
			} else {
				here[k].best = max(here[k].best, below[k].best)
			}
		}
		clear(below)
	}
	for k, each := range here {
		out[k] = worth{out[k].expected + each.expected, out[k].best + each.best}
	}
}

// deal is reached only by the first walker, which then takes its part of the rivers.
func (e *evaluator) deal(out []worth, t table, n *Node, player int, reach *poker.Vector) {
	if e.rivers == nil {
		for c := range (poker.Deck &^ t.Cards).All() {
			e.rivers = append(e.rivers, e.Game.tableOf(c))
		}
	}
	run := len(e.rivers) / riverShares
	_ = parallel.For(e.ctx, len(e.walkers), len(e.rivers), run, func(thread, from, to int) error {
		w, sums := &e.walkers[thread], cleared(e.sums[from/run], poker.Hands)
		f := w.push()
		for _, river := range e.rivers[from:to] {
			f.worths = cleared(f.worths, len(river.hands[player]))
			w.add(f.worths, river, n.First, player, reach)
			for k, h := range river.hands[player] {
				sums[h] = worth{sums[h].expected + f.worths[k].expected, sums[h].best + f.worths[k].best}
			}
		}
		w.depth--
		e.sums[from/run] = sums
		return nil // only the context can fail, and the callers look at that
	})
	if e.ctx.Err() != nil {
		return
	}
	for _, sums := range e.sums {
		for k, h := range t.hands[player] {
			out[k] = worth{out[k].expected + sums[h].expected/Unseen, out[k].best + sums[h].best/Unseen}
		}
	}
}
