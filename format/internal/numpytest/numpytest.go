// Package numpytest lets tests use NumPy as an independent reader and writer.
package numpytest

import (
	"os"
	"os/exec"
	"testing"
)

// Run runs a script in dir, with NumPy imported as np. It skips the test unless
// $MATRIXGAME_PYTHON names an interpreter.
func Run(t *testing.T, dir, script string) {
	t.Helper()
	python := os.Getenv("MATRIXGAME_PYTHON")
	if python == "" {
		t.Skip("set MATRIXGAME_PYTHON to a Python that has NumPy")
	}
	cmd := exec.CommandContext(t.Context(), python, "-c", "import numpy as np\n"+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
