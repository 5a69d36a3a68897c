// Package input opens games by name: a file in any format, standard input, or a game string.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/matrixgame/matrixgame/format/internal/spool"
	"github.com/matrixgame/matrixgame/format/npy"
	"github.com/matrixgame/matrixgame/format/table"
	"github.com/matrixgame/matrixgame/game/random"
)

// Options settle what an input leaves open. The zero value suits most.
type Options struct {
	Array string        // which array of an .npz
	Table table.Options // how to read a text table
	Seed  uint64        // for a game string that has none

	Threads int // how many goroutines may read at once; 0 is one
}

// A Source is a batch of games that is read in order, as engine.SolveStream does.
type Source interface {
	Shape() (games, rows, cols int)
	Read(dst []float64) error
}

// An Input is an open Source, and what is known of it.
type Input struct {
	Source
	Name                 string      // for messages
	Single               bool        // it is one game, with no batch axis
	RowLabels, ColLabels []string    // nil on a side that has none
	File                 fs.FileInfo // nil for a game string

	open []io.Closer
}

// Open opens a path, "-" for standard input, or a string such as random(rows=3,cols=3).
// The content of a file decides its format, and its name does not.
func Open(name string, opts Options) (*Input, error) {
	in := &Input{Name: name}
	if name == "-" {
		in.Name = "standard input"
	}
	err := in.load(name, opts)
	if err == nil {
		return in, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == name {
		err = hint(name, pathErr.Err)
	}
	return nil, errors.Join(fmt.Errorf("%s: %w", in.Name, err), in.Close())
}

// Read is the Source's, with the input's name in its errors.
func (in *Input) Read(dst []float64) error {
	if err := in.Source.Read(dst); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	return nil
}

// Close releases the input's files.
func (in *Input) Close() error {
	var err error
	for _, closer := range in.open {
		err = errors.Join(err, closer.Close())
	}
	in.open = nil
	return err
}

func (in *Input) load(name string, opts Options) error {
	if name == "-" {
		return in.loadFile(os.Stdin, opts)
	}
	file, err := os.Open(name)
	if err != nil && random.Matches(name) {
		games, single, err := random.Parse(name, opts.Seed)
		if err == nil {
			in.Source, in.Single, games.Threads = games, single, opts.Threads
		}
		return err
	}
	if err != nil {
		return err
	}
	in.open = append(in.open, file)
	return in.loadFile(file, opts)
}

func (in *Input) loadFile(file *os.File, opts Options) (err error) {
	if in.File, err = file.Stat(); err != nil {
		return err
	}
	stream := bufio.NewReader(file)
	start, err := stream.Peek(len(npy.Magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	isArchive := npy.IsArchive(start)
	if opts.Array != "" && !isArchive {
		return errors.New("--array chooses among the arrays of an .npz, and this is not one")
	}
	if !isArchive && string(start) != npy.Magic {
		return in.loadTable(stream, opts.Table)
	}

	data, size := io.ReaderAt(file), in.File.Size()
	if !in.File.Mode().IsRegular() {
		// A pipe has no size to hold its header to until it has been read.
		copied, err := spool.Copy(stream)
		if err != nil {
			return err
		}
		in.open = append(in.open, copied)
		data, size = copied, copied.Size
	}
	var array *npy.Array
	if isArchive {
		array, err = openMember(data, size, opts.Array)
	} else {
		array, err = npy.NewArray(data, size)
	}
	if err != nil {
		return err
	}
	in.open, array.Threads = append(in.open, array), opts.Threads
	games, err := array.Games()
	in.Source, in.Single = games, err == nil && games.Single()
	return err
}

func openMember(data io.ReaderAt, size int64, name string) (*npy.Array, error) {
	archive, err := npy.NewArchive(data, size)
	if err != nil {
		return nil, err
	}
	names := archive.Names()
	holds := func(wanted ...string) bool {
		return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
	}
	switch {
	case holds("format", "shape", "data"):
		return nil, errors.New("SciPy sparse matrices are not supported yet: save A.toarray() as .npy")
	case name != "":
		return archive.Open(name)
	case len(names) == 1:
		return archive.Open(names[0])
	case holds("U", "V"):
		return nil, errors.New("factored games (arrays U and V) are not supported yet: save U @ V.T as .npy, or choose one array with --array")
	case holds("row", "col", "value", "gap", "status"):
		return nil, errors.New("this is a result file, and holds no payoffs")
	default:
		return nil, fmt.Errorf("the file holds the arrays %q: choose one with --array NAME", names)
	}
}

func (in *Input) loadTable(r io.Reader, opts table.Options) error {
	t, err := table.Read(r, opts)
	if err != nil {
		return err
	}
	in.Source, in.Single = tableSource{t}, true
	in.RowLabels, in.ColLabels = t.RowLabels, t.ColLabels
	return nil
}

type tableSource struct{ *table.Table }

func (t tableSource) Shape() (games, rows, cols int) { return 1, t.Rows, t.Cols }

func (t tableSource) Read(dst []float64) error {
	if len(dst) != len(t.Payoffs) {
		return fmt.Errorf("cannot read %d payoffs: the table has %d", len(dst), len(t.Payoffs))
	}
	copy(dst, t.Payoffs)
	return nil
}
