package large

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/matrixgame/matrixgame/kernels"
)

// leastGrowth is the fewest actions that a player adds in a round. Pivoting on so few costs less
// than the products that the round needs.
const leastGrowth = 32

// A grower is the double oracle method: it solves a small part of a game exactly, and then adds
// the actions that do best against the answer.
type grower struct {
	*Solver
	game      Game
	lists     [2][]int32
	candidate *Candidate
	room      int     // bytes
	careful   bool    // there is no other way to an answer, so a small game that misses is repaired
	record    float64 // the gap when the lists last shrank
	payoffs   []float64
	answer    kernels.Solutions
}

func (s *Solver) newGrower(game Game, lists [2][]int32) *grower {
	return &grower{Solver: s, game: game, lists: lists, room: s.Room, candidate: newCandidate(game.Actions()), record: kernels.NoBound}
}

// fits says whether there is room for the small game, and for the tableaus that solve it.
func (g *grower) fits() bool { return pivotBytes*len(g.lists[0])*len(g.lists[1]) <= g.room }

func (g *grower) cost() float64 {
	return pivotCost(len(g.lists[0]), len(g.lists[1])) + 3*g.productCost(1)
}

// solve makes the small game's equilibrium the candidate.
func (g *grower) solve(ctx context.Context) error {
	g.tried += g.cost()
	rows, cols := len(g.lists[0]), len(g.lists[1])
	if rows*cols > max(cap(g.payoffs), 1<<19) {
		defer g.collect() // the smaller tableaus
	}
	g.payoffs = kernels.Resized(g.payoffs, rows*cols)
	if err := g.game.Block(ctx, blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: g.payoffs}, g.lists[0], g.lists[1]); err != nil {
		return err
	}
	g.answer.Resize(1, rows, cols)
	if err := g.Exact(ctx, kernels.GamesOf(g.payoffs, rows, cols), g.careful, g.answer); err != nil {
		return err
	}
	g.candidate.set(0, g.lists[0], g.answer.Row)
	g.candidate.set(1, g.lists[1], g.answer.Col)
	return g.candidate.certify(g.game)
}

// extend adds to the lists, or says that they hold both players' best responses, or that the small
// game was too hard. It drops the actions that are not played only when the gap has halved, which rules out a cycle.
func (g *grower) extend() (grew bool) {
	c := g.candidate
	for player, list := range g.lists {
		grew = grew || !slices.ContainsFunc(list, func(action int32) bool { return c.Gains[player][action] == c.Most[player] })
	}
	if !grew || g.answer.Status[0] != kernels.Solved && !g.careful {
		return false
	}
	// In a game such as hide and seek, each round finds only one action.
	const mostWhole = 1 << 22 // payoffs
	if n := g.game.Actions(); g.careful && n[0]*n[1] <= mostWhole && g.tried > pivotCost(n[0], n[1]) {
		g.lists = g.everything()
		return true
	}
	shrink := c.Gap() < g.record/2
	if shrink {
		g.record = c.Gap()
	}
	for player, list := range g.lists {
		played := c.playedAbove(player, 0)
		if more := max(leastGrowth, len(played)); shrink {
			g.lists[player] = c.withBest(player, played, more, dropTies)
		} else {
			g.lists[player] = c.withBest(player, list, more*3/4, dropTies)
		}
	}
	return true
}

// done says whether Best will do. The range of a factored game is only a bound, which a constant
// among the factors makes so loose that any answer meets it. So the small game's range counts too.
func (g *grower) done() bool {
	if !g.careful || !g.Solved() {
		return g.Solved()
	}
	low, high := g.Host.Extent(g.payoffs)
	return g.Best.Gap() <= max(g.Tol.Limit(high-low), Rounding*g.Spread())
}

// grow runs rounds on the game itself, for as long as more allows.
func (s *Solver) grow(ctx context.Context, g *grower, more func() bool) error {
	for g.fits() && more() {
		if err := g.solve(ctx); err != nil {
			return err
		}
		if s.offer(g.candidate, Pivoted); g.done() || !g.extend() {
			break
		}
	}
	return nil
}

// Grow solves a game by the double oracle method alone, which suits one whose equilibrium plays
// few actions.
func (s *Solver) Grow(ctx context.Context) error {
	s.begin()
	g := s.newGrower(s.Game, s.seeds())
	g.careful, s.Source = true, Pivoted
	return s.grow(ctx, g, func() bool { return true })
}

func (s *Solver) seeds() [2][]int32 {
	actions := s.Game.Actions()
	return [2][]int32{evenly(leastGrowth, actions[0]), evenly(leastGrowth, actions[1])}
}
