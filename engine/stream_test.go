package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
)

// A held is a Source of games of 9×9 in memory. It calls before ahead of each read.
type held struct {
	payoffs  []float64
	next     int
	scatters bool
	before   func() error
}

const heldCells = 81

func (h *held) Shape() (games, rows, cols int) { return len(h.payoffs) / heldCells, 9, 9 }

func (h *held) Read(dst []float64) error {
	h.next += len(dst) / heldCells
	return h.readAt(dst, h.next-len(dst)/heldCells)
}

func (h *held) readAt(dst []float64, first int) error {
	copy(dst, h.payoffs[first*heldCells:][:len(dst)])
	return h.before()
}

func (h *held) Scatter() func([]float64, int) error {
	if !h.scatters {
		return nil
	}
	return h.readAt
}

func TestThreadsThatReadForThemselvesGiveTheSameAnswers(t *testing.T) {
	games := uniform(t, 5003, 9, 9)
	for game := 7; game < 5003; game += 333 {
		games.Data()[game*heldCells+game%heldCells] = math.Inf(1)
	}
	want := must(engine.Solve(t.Context(), games, engine.Options{Threads: 1}))(t)
	for _, scatters := range []bool{false, true} {
		var done float64
		opts := engine.Options{Threads: 3, Progress: func(share float64) { done = share }}
		got := must(engine.SolveStream(t.Context(), &held{payoffs: games.Data(), scatters: scatters, before: func() error { return nil }}, opts))(t)
		same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
		if !slices.EqualFunc(got.Row, want.Row, same) || !slices.EqualFunc(got.Col, want.Col, same) || !slices.Equal(got.Status, want.Status) {
			t.Errorf("scattered %v: the answers differ", scatters)
		}
		if len(got.BadCells) != 16 || !slices.Equal(got.BadCells, want.BadCells) || got.Elapsed <= 0 || done != 1 {
			t.Errorf("scattered %v: bad cells %v, %v, and progress %v", scatters, got.BadCells, got.Elapsed, done)
		}
	}
}

// One thread reads ahead on a spare core, and several take turns or scatter.
func TestASourcesErrorOrPanicReachesTheCaller(t *testing.T) {
	payoffs, broken := uniform(t, 20_000, 9, 9).Data(), errors.New("on purpose")
	for _, c := range []struct {
		threads  int
		scatters bool
	}{{1, false}, {3, false}, {3, true}} {
		solve := func(fail func() error) (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v", cause)
				}
			}()
			var reads atomic.Int64
			source := &held{payoffs: payoffs, scatters: c.scatters, before: func() error {
				if reads.Add(1) == 2 {
					return fail()
				}
				return nil
			}}
			_, err = engine.SolveStream(t.Context(), source, engine.Options{Threads: c.threads})
			return err
		}
		if err := solve(func() error { return broken }); !errors.Is(err, broken) {
			t.Errorf("%+v: got %v", c, err)
		}
		if err := solve(func() error { panic(broken) }); err == nil || !strings.HasPrefix(err.Error(), "panic: on purpose") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
