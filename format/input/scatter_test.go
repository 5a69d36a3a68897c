package input_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/npy"
)

var _ engine.Scatterer = (*input.Input)(nil)

// shorts saves five games of 2×3 as big-endian int16.
func shorts(t *testing.T, fortran string) string {
	header := "{'descr': '>i2', 'fortran_order': " + fortran + ", 'shape': (5, 2, 3), }\n"
	file := append(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(header))), header...)
	for k := range uint16(30) {
		file = binary.BigEndian.AppendUint16(file, k)
	}
	path := filepath.Join(t.TempDir(), "games.npy")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScatteredReadsEqualThoseInOrder(t *testing.T) {
	for name, scatters := range map[string]bool{
		shorts(t, "False"): true, "random(games=5,rows=2,cols=3)": true, shorts(t, "True"): false, archive(t, "a"): false,
	} {
		in, err := input.Open(name, input.Options{Minimize: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = in.Close() })
		read := in.Scatter()
		if (read != nil) != scatters {
			t.Fatalf("%s: whether it scatters should be %v", name, scatters)
		} else if !scatters {
			continue
		}
		got, want := make([]float64, 30), make([]float64, 30)
		if read(got[18:], 3) != nil || read(got[:18], 0) != nil || in.Read(want) != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		if read(got[:12], 4) == nil {
			t.Errorf("%s: a read past the end succeeded", name)
		}
	}
}
