package engine

import (
	"context"
	"time"

	"github.com/matrixgame/matrixgame/kernels"
)

// responsive is the longest that a round should keep an interruption waiting.
const responsive = 100 * time.Millisecond

// A pacer cuts a solve into rounds that end in time for an interruption or the deadline.
type pacer struct {
	each time.Duration // iteration of the last round; 0 before the first
}

// length is that of the next round: at least 1, and otherwise no more than most.
func (c *pacer) length(p *plan, most int) int {
	if c.each == 0 {
		return 1
	}
	wait := responsive
	if p.Time > 0 {
		wait = min(wait, time.Until(p.deadline))
	}
	return max(1, min(int(wait/c.each), most, longestRound))
}

// advance takes and times a round. It runs to its end whatever ctx does, or there would be no strategy to keep.
func (c *pacer) advance(ctx context.Context, take func(context.Context, []kernels.Step) error, steps []kernels.Step) error {
	began := time.Now()
	err := take(context.WithoutCancel(ctx), steps)
	c.each = time.Since(began)/time.Duration(len(steps)) + 1
	return err
}
