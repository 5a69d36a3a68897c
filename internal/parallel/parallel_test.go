package parallel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestEachItemIsVisitedOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 5} {
		visits, busy := make([]int, 1003), make([]bool, max(workers, 1))
		err := For(t.Context(), workers, len(visits), 10, func(worker, from, to int) error {
			if busy[worker] {
				return errors.New("two goroutines have one number")
			}
			busy[worker] = true
			for k := from; k < to; k++ {
				visits[k]++
			}
			busy[worker] = false
			return nil
		})
		if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("%d workers: from %d to %d visits: %v", workers, slices.Min(visits), slices.Max(visits), err)
		}
	}
}

func TestAFailureOrTheEndOfTheContextStopsIt(t *testing.T) {
	failure := errors.New("failure")
	if err := For(t.Context(), 3, 1<<50, 1, func(_, _, _ int) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := For(ctx, 3, 1<<50, 1, func(_, _, _ int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(string); !strings.HasPrefix(cause, "broken") {
			t.Errorf("recovered %q", cause)
		}
	}()
	reached := make(chan struct{}, 2)
	_ = For(t.Context(), 2, 2, 1, func(worker, _, _ int) error {
		if worker == 1 {
			reached <- struct{}{}
			panic("broken")
		}
		<-reached
		return nil
	})
}
