package atomicfile_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/internal/atomicfile"
)

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func oldFile(t *testing.T, mode os.FileMode) (string, os.FileInfo) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("old"), mode))
	info, err := os.Stat(path)
	must(t, err)
	return path, info
}

func expectAlone(t *testing.T, path, want string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(got) != want || len(entries) != 1 {
		t.Errorf("the file holds %q among %v, want %q alone", got, entries, want)
	}
}

func TestPermissionsAreThoseOfAnOrdinaryWrite(t *testing.T) {
	private, privateInfo := oldFile(t, 0o600)
	fresh, freshInfo := oldFile(t, 0o666)
	must(t, os.Remove(fresh))
	for path, want := range map[string]os.FileMode{private: privateInfo.Mode(), fresh: freshInfo.Mode()} {
		must(t, atomicfile.Check(path))
		must(t, atomicfile.Write(t.Context(), path, writeNew))
		expectAlone(t, path, "new")
		if info, _ := os.Stat(path); info.Mode() != want {
			t.Errorf("the mode is %v, want %v", info.Mode(), want)
		}
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path, _ := oldFile(t, 0o666)
	err := atomicfile.Write(t.Context(), path, func(w io.Writer) error { return errors.Join(writeNew(w), io.ErrShortWrite) })
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got error %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := atomicfile.Write(ctx, path, writeNew); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
	expectAlone(t, path, "old")
}

func TestCheckRefuses(t *testing.T) {
	input, info := oldFile(t, 0o666)
	readOnly, _ := oldFile(t, 0o444)
	for path, want := range map[string]string{
		input: "an input", readOnly: "read-only", t.TempDir(): "not a regular file",
		filepath.Join(t.TempDir(), "absent", "file"): "cannot write",
	} {
		if err := atomicfile.Check(path, nil, info); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestLinksAreFollowed(t *testing.T) {
	path, info := oldFile(t, 0o666)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Skip("cannot make a link:", err)
	}
	if atomicfile.Check(link, info) == nil || !atomicfile.Same(link, path) || atomicfile.Same(link, path+"2") {
		t.Error("the link is not taken for its target")
	}
	must(t, atomicfile.Write(t.Context(), link, writeNew))
	expectAlone(t, path, "new")
}
