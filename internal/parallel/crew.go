package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Crew shares out phases that last microseconds, too short to wake a thread for, so its helpers
// spin for a moment after each in case another follows. The leader waits only for tasks that have
// been taken: a helper that the system has put aside holds nothing up.
type Crew struct {
	awake  []atomic.Bool // [helper]
	led    atomic.Bool
	raised atomic.Pointer[string]

	_       [64]byte
	task    func(k, thread int) // read only by a thread that has taken one
	count   int
	untaken atomic.Int64
	_       [64]byte
	undone  atomic.Int64
	_       [64]byte
}

// NewCrew counts the leader among its threads. It starts none.
func NewCrew(threads int) *Crew { return &Crew{awake: make([]atomic.Bool, threads-1)} }

// Run calls task for each k below count, with the number of the thread that it runs on, and returns
// when all are done. While another goroutine leads the crew, the caller does them all itself.
func (c *Crew) Run(count int, task func(k, thread int)) {
	if count < 2 || len(c.awake) == 0 || !c.led.CompareAndSwap(false, true) {
		for k := range count {
			task(k, 0)
		}
		return
	}
	c.task, c.count = task, count
	c.undone.Store(int64(count))
	c.untaken.Store(int64(count))
	for helper := range min(len(c.awake), count-1) {
		if !c.awake[helper].Load() {
			c.awake[helper].Store(true)
			go c.help(helper)
		}
	}
	c.work(0)
	for spins := 0; c.undone.Load() > 0; spins++ {
		relax(spins)
	}
	c.task = nil
	cause := c.raised.Swap(nil)
	if c.led.Store(false); cause != nil {
		panic(*cause)
	}
}

func (c *Crew) help(helper int) {
	const linger = 300 * time.Microsecond
	defer c.awake[helper].Store(false)
	for spins, idle := 0, time.Now(); ; spins++ {
		if c.untaken.Load() > 0 {
			c.work(helper + 1)
			idle = time.Now()
		} else if relax(spins) && time.Since(idle) > linger {
			return
		}
	}
}

func (c *Crew) work(thread int) {
	for left := c.untaken.Load(); left > 0; left = c.untaken.Load() {
		if c.untaken.CompareAndSwap(left, left-1) {
			c.do(c.count-int(left), thread)
		}
	}
}

func (c *Crew) do(k, thread int) {
	defer c.undone.Add(-1)
	defer keepPanic(&c.raised)
	c.task(k, thread)
}

// relax lets other goroutines run now and then, and says when it has.
func relax(spins int) bool {
	if spins%4096 != 4095 {
		return false
	}
	runtime.Gosched()
	return true
}
