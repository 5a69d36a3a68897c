package tensorboard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/format/tensorboard"
)

const reader = `
import sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1]).Reload()
for tag in sorted(events.Tags()["scalars"]):
    print(tag, [(e.wall_time, e.step, e.value) for e in events.Scalars(tag)])
`

func TestTensorBoardReadsTheFile(t *testing.T) {
	python := os.Getenv("MATRIXGAME_TORCH")
	if python == "" {
		t.Skip("MATRIXGAME_TORCH does not name a Python with tensorboard")
	}
	dir := t.TempDir()
	data := slices.Concat(tensorboard.Header(1), tensorboard.Scalars(2.5, 1, map[string]float64{"loss": 0.5, "gap": 3}),
		tensorboard.Scalars(4, 70000, map[string]float64{"loss": -0.25}))
	if err := os.WriteFile(filepath.Join(dir, "events.out.tfevents.1.matrixgame"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := exec.CommandContext(t.Context(), python, "-c", reader, dir).Output()
	if want := "gap [(2.5, 1, 3.0)]\nloss [(2.5, 1, 0.5), (4.0, 70000, -0.25)]\n"; err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
