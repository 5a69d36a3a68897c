package main

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/spots"
)

func TestALargeBatchHoldsOnePartAtATime(t *testing.T) {
	texts := make([]spots.Text, 300)
	for k := range texts { // only a river queen saves IP, 2 cards of 44, and nobody can bet
		texts[k] = spots.Text{Board: "Ks9h7d2c", Pot: spots.Field(strconv.Itoa(44 * (k + 1))), Stack: "0", OOP: "AsAh", IP: "QsQh", Bets: "none", Raises: "none"}
	}
	h, c := &holdemCmd{File: filepath.Join(t.TempDir(), "spots.json"), Method: "auto"}, &console{out: io.Discard, err: io.Discard}
	data, _ := json.Marshal(texts)
	if err := os.WriteFile(h.File, data, 0o666); err != nil {
		t.Fatal(err)
	}
	opts, err := engine.EndgameOptions{}, error(nil)
	if opts.Device, err = (deviceFlags{Device: "cpu"}).open(); err != nil {
		t.Fatal(err)
	}
	defer opts.Device.Close()
	job, err := h.read(c, opts)
	if err != nil {
		t.Fatal(err)
	}
	hasGame := func(s holdemSpot) bool { return s.game != nil }
	if len(job.parts) < 3 || slices.ContainsFunc(job.spots[len(job.parts[0]):], hasGame) {
		t.Fatalf("there are %d parts, and only the first should have games", len(job.parts))
	}
	r := &holdemReport{cmd: h, job: job, results: make([]spotResult, len(job.spots))}
	if err := r.solve(context.Background(), c, opts); err != nil {
		t.Fatal(err)
	}
	for k, s := range r.results {
		if want := 20 * float64(k+1); !(math.Abs(s.Values[0]-want) < 1e-9) || s.game != nil || hasGame(job.spots[k]) {
			t.Fatalf("spot %d is worth %v, want %v and its game dropped", k, s.Values[0], want)
		}
	}
}
