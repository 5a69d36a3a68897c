// Package input opens games by name: a file in any format, standard input, or a game string.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/matrixgame/matrixgame/format/internal/spool"
	"github.com/matrixgame/matrixgame/format/npy"
	"github.com/matrixgame/matrixgame/format/table"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/random"
)

// Options settle what an input leaves open. The zero value suits most.
type Options struct {
	Array string        // which array of an .npz
	Table table.Options // how to read a text table or a workbook
	Seed  uint64        // for a game string that has none
	// If this is set, the matrices hold the row player's costs, and are negated as they are read.
	Minimize bool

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

	Minimize bool     // Read gives the negated payoffs: see Stated
	Percent  bool     // the payoffs were written as percentages
	Diagonal *float64 // what a table's blank diagonal was taken as
	Notes    []string // what was filled in or left out, for the user to see
	Sum      *float64 // of both players' payoffs, in a file that gives both

	sheet string
	rules game.Game // of a Gambit file
	kept  []float64
	open  []io.Closer
}

// Open opens a path, "-" for standard input, or a string such as random(rows=3,cols=3).
// The content of a file decides its format, and its name does not. A Gambit game that is not a
// matrix comes back in a *NotMatrixError.
func Open(name string, opts Options) (*Input, error) {
	in := &Input{Name: name, Minimize: opts.Minimize, sheet: opts.Table.Sheet}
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

// Read is the Source's, with the input's name in its errors. In what it gives, the rows maximise.
func (in *Input) Read(dst []float64) error {
	if err := in.Source.Read(dst); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	if in.Minimize {
		for k, cost := range dst {
			dst[k] = 0 - cost // -cost would turn 0 into -0
		}
	}
	if in.Single && len(dst) <= MostKept {
		in.kept = slices.Clone(dst)
	}
	return nil
}

// MostKept is the most payoffs of which an Input keeps a copy.
const MostKept = 1 << 20

// Payoffs returns what Read gave for a single game, or nil if that was more than MostKept.
func (in *Input) Payoffs() []float64 { return in.kept }

// Stated turns a payoff or a value of what Read gives into the terms of the file.
func (in *Input) Stated(payoff float64) float64 {
	if in.Minimize {
		return 0 - payoff
	}
	return payoff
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
	start, err := stream.Peek(stream.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	isArchive := npy.IsArchive(start)
	if opts.Array != "" && !isArchive {
		return errors.New("--array chooses among the arrays of an .npz, and this is not one")
	}
	if !isArchive && !bytes.HasPrefix(start, []byte(npy.Magic)) {
		return in.loadText(stream, start, opts.Table)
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
	if isArchive && table.IsWorkbook(data, size) {
		if opts.Array != "" {
			return errors.New("--array chooses among the arrays of an .npz, and this is a workbook: use --sheet")
		}
		return in.take(table.ReadWorkbook(io.NewSectionReader(data, 0, size), opts.Table))
	}
	if opts.Table.Sheet != "" {
		return errNoSheets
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
