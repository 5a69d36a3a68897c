package engine

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestJobsThatKeepTheirTurnRunAloneAndEndAtAFailure(t *testing.T) {
	var running, begun atomic.Int32
	failure := errors.New("failure")
	err := inTurn(t.Context(), 20, func(int, *hostTurn) error {
		defer running.Add(-1)
		if running.Add(1) > 1 {
			t.Error("two jobs run at once")
		}
		if runtime.Gosched(); begun.Add(1) == 5 {
			return failure
		}
		return nil
	})
	if !errors.Is(err, failure) || begun.Load() != 5 {
		t.Errorf("%v after %d jobs", err, begun.Load())
	}
}

// If they did not, this would never end.
func TestJobsThatLetGoOfTheirTurnRunTogether(t *testing.T) {
	meeting := make(chan struct{})
	err := inTurn(t.Context(), 2, func(k int, turn *hostTurn) error {
		if turn.hold(false); k == 0 {
			meeting <- struct{}{}
		} else {
			<-meeting
		}
		turn.hold(true)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
