//go:build cgo

package main

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/internal/families"
	"github.com/matrixgame/matrixgame/tensor"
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

// BenchmarkGo is the yardstick for python/bench/speed.py.
func BenchmarkGo(b *testing.B) {
	device, err := tensor.Open(tensor.Auto, 1)
	if err != nil {
		b.Fatal(err)
	}
	for _, shape := range [][]int{{1, 10, 10}, {100_000, 10, 10}, {1_000, 100, 100}} {
		b.Run(fmt.Sprintf("%d of %d×%d", shape[0], shape[1], shape[2]), func(b *testing.B) {
			games, err := tensor.Of(families.Uniform().Games(1, shape[0], shape[1], shape[2]), shape...)
			for err == nil && b.Loop() {
				_, err = engine.Solve(b.Context(), games, engine.Options{Device: device})
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.N*shape[0])/b.Elapsed().Seconds(), "games/s")
		})
	}
}
