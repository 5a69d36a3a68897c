package cluster

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/npy"
	"github.com/matrixgame/matrixgame/kernels"
)

func (g games) bytes() []byte {
	count, rows, cols := g.Shape()
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d, %d), }\n", count, rows, cols)
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(header))), []byte(header), kernels.Bytes(g.payoffs))
}

func (g games) file() npy.Games {
	data := g.bytes()
	return must(must(npy.NewArray(bytes.NewReader(data), int64(len(data)))).Games())
}

func TestWorkersReadTheirOwnCopyOnlyIfItIsTheSame(t *testing.T) {
	batch := newGames(600, 60, 60) // in shards of 272, and pieces of 35
	changed := func(payoff float64) games {
		other := games{60, 60, slices.Clone(batch.payoffs)}
		other.payoffs[len(other.payoffs)-1] = payoff
		return other
	}
	for notice, copied := range map[string]games{
		"":                 batch,
		"differs":          changed(0.5),
		"the file differs": changed(math.NaN()),
		"copy of the file": newGames(599, 60, 60),
	} {
		t.Run(notice, func(t *testing.T) {
			c, notices := listen(t)
			path := filepath.Join(t.TempDir(), "copy.npy")
			if err := os.WriteFile(path, copied.bytes(), 0o600); err != nil {
				t.Fatal(err)
			}
			hire(t, c.URL(), WorkerOptions{Files: []string{path}})
			requireLocal(t, must(c.SolveStream(t.Context(), "a", batch.file(), engine.Options{})), batch.source(), engine.Options{})
			if notices.take(notice+", so the games are sent") == (notice == "") {
				t.Errorf("the games were sent without need, or without saying why")
			}
			requireLocal(t, must(c.SolveStream(t.Context(), "a", batch.file(), engine.Options{})), batch.source(), engine.Options{})
			if !notices.take("took the answers to 600 of") {
				t.Error("a second start did not take up every answer")
			}
			edited := changed(9)
			requireLocal(t, must(c.SolveStream(t.Context(), "a", edited.file(), engine.Options{})), edited.source(), engine.Options{})
		})
	}
}
