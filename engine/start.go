package engine

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/kernels"
)

// check requires one pair of distributions for each game. A strategy that is all NaN, as
// that of an Invalid game is, stands for no knowledge.
func (s *Strategies) check(games kernels.Games) error {
	if len(s.Row) != games.Count*games.Rows || len(s.Col) != games.Count*games.Cols {
		return fmt.Errorf("%d row and %d column probabilities do not fit %d games of %d×%d",
			len(s.Row), len(s.Col), games.Count, games.Rows, games.Cols)
	}
	for k := range games.Count {
		for player, strategy := range [][]float64{s.Row[k*games.Rows:][:games.Rows], s.Col[k*games.Cols:][:games.Cols]} {
			if floats.Count(math.IsNaN, strategy) == len(strategy) {
				continue
			}
			if err := checkDistribution(strategy); err != nil {
				return fmt.Errorf("game %d, %s player: %w", k, [...]string{"row", "column"}[player], err)
			}
		}
	}
	return nil
}

// checkDistribution allows for the rounding of float32.
func checkDistribution(strategy []float64) error {
	for i, p := range strategy {
		if !(p >= 0) {
			return fmt.Errorf("action %d has probability %v", i, p)
		}
	}
	if total := floats.Sum(strategy); math.Abs(total-1) > 1e-5 {
		return fmt.Errorf("the probabilities add up to %v, not 1", total)
	}
	return nil
}

// inertia is the regret, as a share of the payoff range, that a warm start spreads over its
// strategy. It is near what a cold run has built up by the time it settles.
var inertia = 1.0

// warm puts the starting strategies into the state, and retires the games that they solve.
func (m *matcher) warm(ctx context.Context, device kernels.Device, b *batch, c *chunk, games kernels.Games) error {
	rows, cols := games.Rows, games.Cols
	for k := range games.Count {
		one := c.out.Slice(k, k+1)
		unfloor(one.Row, b.start.Row[(c.first+k)*rows:], b.Floor)
		unfloor(one.Col, b.start.Col[(c.first+k)*cols:], b.Floor)
	}
	if err := device.Certify(ctx, games, b.tol, c.out); err != nil {
		return err
	}
	clear(b.result.Iterations[c.first:][:games.Count])
	clear(m.round.State)
	m.running = having(c.out.Status, Missed)
	for k, game := range m.running {
		state, one := m.round.State[k*kernels.StateLen(rows, cols):], c.out.Slice(int(game), int(game)+1)
		regret, strategy := state[:rows+cols], state[rows+cols:][:rows+cols]
		copy(strategy, one.Row)
		copy(strategy[rows:], one.Col)
		floats.ScaleTo(regret, inertia, strategy)
	}
	return nil
}
