// Package parallel spreads a range of items over goroutines.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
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
// has ended or a call has failed, and returns the first error. A panic in any call goes on in the
// caller, who alone could recover from it.
func For(ctx context.Context, workers, count, grain int, body func(worker, from, to int) error) error {
	if workers = min(workers, (count+grain-1)/grain); workers > 1 {
		return share(ctx, workers, count, grain, body)
	}
	for from := 0; from < count; from += grain {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := body(0, from, min(from+grain, count)); err != nil {
			return err
		}
	}
	return nil
}

func share(ctx context.Context, workers, count, grain int, body func(worker, from, to int) error) error {
	var (
		next   atomic.Int64
		others sync.WaitGroup
		once   sync.Once
		first  error
		raised atomic.Pointer[string]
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
	for worker := 1; worker < workers; worker++ {
		others.Go(func() {
			defer next.Store(int64(count))
			defer keepPanic(&raised)
			work(worker)
		})
	}
	defer func() {
		// After a panic of the caller's own, nothing may be left that still uses its memory.
		next.Store(int64(count))
		others.Wait()
	}()
	work(0) // the caller is awake already, and a short job may be over before the others are
	others.Wait()
	if cause := raised.Load(); cause != nil {
		panic(*cause)
	}
	return first
}

// keepPanic, deferred, ends a panic and keeps the first one's message and stack.
func keepPanic(first *atomic.Pointer[string]) {
	if cause := recover(); cause != nil {
		first.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
	}
}
