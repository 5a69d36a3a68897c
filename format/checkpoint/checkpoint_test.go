package checkpoint_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/format/checkpoint"
)

func TestDamageIsNeverMisread(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "state"), []float64{1, -2.5, 1e-310}
	if err := checkpoint.Save(t.Context(), path, "a test", 42, checkpoint.Arrays{"x": checkpoint.Of(&want)}); err != nil {
		t.Fatal(err)
	}
	load := func(kind string) error {
		var state int
		var got []float64
		err := checkpoint.Load(path, kind, &state, checkpoint.Arrays{"x": checkpoint.Of(&got)})
		if err == nil && (state != 42 || !slices.Equal(got, want)) {
			t.Errorf("read %d and %v", state, got)
		}
		return err
	}
	if err := load("a test"); err != nil {
		t.Fatal(err)
	}
	if err := load("more"); err == nil || !strings.Contains(err.Error(), "it is of a test, not of more") {
		t.Errorf("as another kind: %v", err)
	}
	whole, _ := os.ReadFile(path)
	for k := range whole {
		flipped := slices.Clone(whole)
		flipped[k] ^= 0x10
		for _, damaged := range [][]byte{flipped, whole[:k]} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := load("a test"); err == nil && len(damaged) < len(whole) {
				t.Errorf("the first %d bytes were read", k)
			}
		}
	}
}
