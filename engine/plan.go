package engine

import (
	"errors"
	"sync"
	"time"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/tensor"
)

// A plan is one call's options, resolved, and its account of time and progress. The batches
// of a ragged call share it.
type plan struct {
	Options
	tol      kernels.Tolerance
	hasTol   bool
	deadline time.Time // if Time is set

	mu           sync.Mutex
	games        int
	begun, ended float64 // games
}

// withPlan opens a device for the length of the call if the options have none.
func withPlan(opts Options, games int, call func(*plan) error) (err error) {
	if err := opts.Validate(); err != nil {
		return err
	}
	if opts.Device == nil {
		if opts.Device, err = tensor.Open(tensor.Auto, opts.Threads); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, opts.Device.Close()) }()
	}
	opts.Method = opts.method()
	p := &plan{Options: opts, games: games}
	p.tol, p.hasTol = opts.tolerance()
	if opts.Time > 0 {
		p.deadline = time.Now().Add(opts.Time)
	}
	return call(p)
}

// singleFloor is the least tolerance for which payoffs in float32 cost no iterations.
const singleFloor = 1e-5

func (p *plan) kind() tensor.Kind {
	switch {
	case p.Method == Simplex:
		return tensor.Pivoting
	case p.hasTol && p.tol.Share >= singleFloor && p.tol.Absolute == kernels.NoBound:
		return tensor.Matching
	default:
		return tensor.Precise
	}
}

// allot returns the time by which some games, solved beside those of other threads, have
// used their share of what is left.
func (p *plan) allot(games, threads int) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	share := min(1, float64(games*threads)/(float64(p.games)-p.begun))
	p.begun += float64(games)
	return time.Now().Add(time.Duration(share * float64(time.Until(p.deadline))))
}

// A meter reports the progress of some games as part of the whole.
type meter struct {
	plan  *plan
	games int
	share float64
}

func (m *meter) reach(share float64) {
	p := m.plan
	if p.Progress == nil || share <= m.share {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended += (share - m.share) * float64(m.games)
	m.share = share
	p.Progress(min(1, p.ended/float64(p.games)))
}
