package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
)

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// fileOf is nil for an argument that names no file.
func fileOf(name string) fs.FileInfo {
	info, _ := os.Stat(name)
	if name == "-" {
		info, _ = os.Stdin.Stat()
	}
	return info
}

// checkOutputs refuses a path that cannot be written or is an input, and skips an empty one.
func checkOutputs(inputs []fs.FileInfo, paths ...string) error {
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := atomicfile.Check(path, inputs...); err != nil {
			return err
		}
	}
	return nil
}

// openGame reads one game, and tells the user what was filled in or left out.
func (c *console) openGame(name string, opts input.Options) (g game.Game, notes []string, err error) {
	g, notes, err = input.GameAndNotes(name, opts)
	for _, note := range notes {
		c.warn("%s", note)
	}
	return g, notes, err
}

func printSaved(w io.Writer, paths ...string) {
	for _, path := range paths {
		if path != "" {
			fmt.Fprintln(w, "saved", printable(path))
		}
	}
}
