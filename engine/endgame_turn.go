package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/matrixgame/matrixgame/internal/parallel"
)

// A hostTurn is one job's claim to all the threads and the memory of the host.
type hostTurn struct {
	host *sync.Mutex
	held bool
}

func (t *hostTurn) hold(wanted bool) {
	if wanted && !t.held {
		t.host.Lock()
	} else if t.held && !wanted {
		t.host.Unlock()
	}
	t.held = wanted
}

// inTurn starts each job when no other holds the turn. One that has gone to a GPU may let go of it, so that the
// GPU has another's iterations to run while the host lays a game out or certifies it.
func inTurn(ctx context.Context, jobs int, job func(k int, turn *hostTurn) error) error {
	const underWay = 4
	var host sync.Mutex
	var failed atomic.Bool
	return parallel.For(ctx, underWay, jobs, 1, func(_, k, _ int) error {
		turn := &hostTurn{host: &host}
		turn.hold(true)
		defer turn.hold(false)
		if ctx.Err() != nil || failed.Load() {
			return ctx.Err()
		}
		err := job(k, turn)
		if err != nil {
			failed.Store(true)
		}
		return err
	})
}
