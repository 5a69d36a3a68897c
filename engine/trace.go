package engine

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/matrixgame/matrixgame/kernels"
)

// A tracer makes the trace points of one chunk.
type tracer struct {
	traces  [][]TracePoint // [game]
	halves  []float64      // [game]: half the payoff range, which cannot overflow
	weights []float64      // [step of the round]: the iterations so far, discounted as regret is
	done    int            // iterations before the round
}

func (t *tracer) reset(games kernels.Games, traces [][]TracePoint) error {
	clear(traces)
	*t = tracer{traces: traces, halves: make([]float64, games.Count)}
	payoffs := make([]float64, games.Cells())
	for k := range t.halves {
		if err := games.Read(payoffs, k); err != nil {
			return err
		}
		t.halves[k] = slices.Max(payoffs)/2 - slices.Min(payoffs)/2
	}
	return nil
}

// count moves on to a round.
func (t *tracer) count(round kernels.Round) {
	weight := 0.0
	if round.Done > 0 {
		weight = t.weights[len(t.weights)-1]
	}
	t.done, t.weights = round.Done, t.weights[:0]
	for _, step := range round.Steps {
		weight = (weight + 1) * step.Positive
		t.weights = append(t.weights, weight)
	}
}

func (t *tracer) record(game, iteration int, answer kernels.Solutions, state []float64) {
	regret := max(0, slices.Max(state[:answer.Rows])) + max(0, slices.Max(state[answer.Rows:][:answer.Cols]))
	t.traces[game] = append(t.traces[game], TracePoint{
		Iteration: iteration, Gap: answer.Gap[0],
		Regret:     2 * regret / t.weights[iteration-t.done-1] * t.halves[game],
		RowEntropy: stat.Entropy(answer.Row), ColEntropy: stat.Entropy(answer.Col),
	})
}
