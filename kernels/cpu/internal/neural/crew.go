package neural

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A crew shares out phases that last microseconds, too short to wake a thread for, so its helpers
// spin from start to stop. The leader waits only for tasks that have been taken: a helper that the
// system has put aside holds nothing up.
type crew struct {
	task    func(phase, k, thread int)
	threads int
	helpers sync.WaitGroup

	_       [64]byte
	phase   int          // read only by a thread that has taken one of its tasks
	untaken atomic.Int64 // tasks, or dismissed
	_       [64]byte
	undone  atomic.Int64
	_       [64]byte
}

const dismissed = -1

func (c *crew) start(threads int) {
	c.threads = threads
	c.untaken.Store(0)
	for thread := 1; thread < threads; thread++ {
		c.helpers.Go(func() {
			for spins := 0; c.untaken.Load() != dismissed; spins++ {
				c.work(thread)
				relax(spins)
			}
		})
	}
}

func (c *crew) stop() {
	c.untaken.Store(dismissed)
	c.helpers.Wait()
}

// run returns once tasks 0 to count of a phase are done.
func (c *crew) run(phase, count int) {
	if c.threads == 1 {
		for k := range count {
			c.task(phase, k, 0)
		}
		return
	}
	c.phase = phase
	c.undone.Store(int64(count))
	c.untaken.Store(int64(count))
	c.work(0)
	for spins := 0; c.undone.Load() > 0; spins++ {
		relax(spins)
	}
}

func (c *crew) work(thread int) {
	for left := c.untaken.Load(); left > 0; left = c.untaken.Load() {
		if c.untaken.CompareAndSwap(left, left-1) {
			c.task(c.phase, int(left-1), thread)
			c.undone.Add(-1)
		}
	}
}

// relax lets other goroutines run now and then.
func relax(spins int) {
	if spins%4096 == 4095 {
		runtime.Gosched()
	}
}
