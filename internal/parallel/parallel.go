// Package parallel spreads a range of items over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads resolves a thread count in which 0 stands for all cores.
func Threads(threads int) int {
	if threads <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return threads
}

// For calls body on runs of grain items that together cover 0 to count, from up to workers
// goroutines, each of which has its own worker number. It starts no further run once ctx
// has ended or a call has failed, and returns the first error.
func For(ctx context.Context, workers, count, grain int, body func(worker, from, to int) error) error {
	var (
		next   atomic.Int64
		others sync.WaitGroup
		once   sync.Once
		first  error
	)
	work := func(worker int) {
		for {
			from := int(next.Add(int64(grain))) - grain
			if from >= count {
				return
			}
			err := ctx.Err()
			if err == nil {
				err = body(worker, from, min(from+grain, count))
			}
			if err != nil {
				once.Do(func() { first = err })
				next.Store(int64(count))
			}
		}
	}
	for worker := 1; worker < min(workers, (count+grain-1)/grain); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0) // the caller is awake already, and a short job may be over before the others are
	others.Wait()
	return first
}
