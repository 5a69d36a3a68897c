//go:build cgo

package main

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestAPanicIsAFailureAndKeepsTheMemory(t *testing.T) {
	for _, run := range []func(work) *job{now, later} {
		j := run(func(context.Context) (*reply, error) { panic("on purpose") })
		if got := j.wait(time.Minute); got != failed || !strings.Contains(string(j.text()), "on purpose") || j.end(time.Minute) {
			t.Errorf("got state %d and %q", got, j.text())
		}
	}
}

func TestAJobThatIsNotAwaitedNeverRuns(t *testing.T) {
	ran := false
	j := later(func(context.Context) (*reply, error) { ran = true; return nil, nil })
	if !j.end(time.Minute) || ran {
		t.Error("the job ran")
	}
}

func TestEndCancelsAndSaysWhetherTheJobHasStopped(t *testing.T) {
	release := make(chan struct{})
	j := later(func(ctx context.Context) (*reply, error) {
		<-ctx.Done()
		<-release
		return nil, ctx.Err()
	})
	if j.wait(time.Millisecond) != running || j.end(time.Millisecond) {
		t.Error("a job that is running is said to have stopped")
	}
	if close(release); !j.end(time.Minute) {
		t.Error("the job was not cancelled")
	}
}
