package input_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/npy"
)

func archive(t *testing.T, names ...string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "misnamed.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var members []npy.Member
	for i, name := range names {
		members = append(members, npy.Ints(name, []int{i, 7}, 1, 2))
	}
	if err := npy.WriteArchive(file, members...); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func expect(t *testing.T, name string, opts input.Options, want ...float64) {
	t.Helper()
	in, err := input.Open(name, opts)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	games, rows, cols := in.Shape()
	got := make([]float64, games*rows*cols)
	if err := in.Read(got); err != nil || !in.Single || !slices.Equal(got, want) {
		t.Errorf("got %v and error %v, want the single game %v", got, err, want)
	}
}

func TestChoosesAnArray(t *testing.T) {
	expect(t, archive(t, "only"), input.Options{}, 0, 7)
	expect(t, archive(t, "a", "b"), input.Options{Array: "b"}, 1, 7)
}

func TestFactors(t *testing.T) {
	expect(t, archive(t, "U", "V"), input.Options{}, 49)
	expect(t, archive(t, "v", "u"), input.Options{Minimize: true}, -49)
	in, err := input.Open(archive(t, "U", "V"), input.Options{Minimize: true})
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	if got := in.Factors.At(0, 0); got != -49 {
		t.Errorf("as a cost, the payoff is %v", got)
	}
}

func TestRefused(t *testing.T) {
	for _, c := range []struct{ name, array, want string }{
		{archive(t, "a", "b"), "", `["a" "b"]: choose one with --array`},
		{archive(t, "a", "b"), "c", `no array is named "c"`},
		{archive(t), "", "neither an .npz"},
		{archive(t, "U", "S", "V"), "", "save only U and V"},
		{archive(t, "indices", "indptr", "format", "shape", "data"), "", "layout"},
		{archive(t, "row", "col", "value", "gap", "status"), "", "result file"},
		{"input_test.go", "a", "this is not one"},
		{"random(rows=2)", "", "rows and cols"},
		{"absent.npy", "", "absent.npy: "},
	} {
		if _, err := input.Open(c.name, input.Options{Array: c.array}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
}

func TestReadsAPipe(t *testing.T) {
	binary, err := os.ReadFile(archive(t, "a"))
	if err != nil {
		t.Fatal(err)
	}
	spools := t.TempDir()
	t.Setenv("TMPDIR", spools)
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for _, content := range []string{"0 7", string(binary)} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		if _, err := w.WriteString(content); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		os.Stdin = r
		expect(t, "-", input.Options{}, 0, 7)
	}
	if left, _ := os.ReadDir(spools); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}
