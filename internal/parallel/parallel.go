// Package parallel spreads a range of items over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
	workers = min(workers, (count+grain-1)/grain)
	if workers <= 1 {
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
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error {
			for {
				from := int(next.Add(int64(grain))) - grain
				if from >= count {
					return nil
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := body(worker, from, min(from+grain, count)); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}
