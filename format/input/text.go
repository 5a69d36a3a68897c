package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/matrixgame/matrixgame/format/gambit"
	"github.com/matrixgame/matrixgame/format/sparse"
	"github.com/matrixgame/matrixgame/format/table"
	"github.com/matrixgame/matrixgame/game"
)

var (
	errNoSheets = errors.New("--sheet chooses among the sheets of a workbook, and this is not one")
	errNoCosts  = errors.New("--rows minimize is for a matrix of costs, and in this game each player has payoffs of its own")
)

// A NotMatrixError holds a game that was read, and is a tree, has a general sum, or has other than
// two players. Standard input could not be read again.
type NotMatrixError struct{ Game game.Game }

func (*NotMatrixError) Error() string {
	return "the game is not a matrix of two players with a constant sum"
}

// loadText reads a file that starts with these bytes, and is neither NumPy's nor a zip file.
func (in *Input) loadText(r io.Reader, start []byte, opts table.Options) error {
	switch {
	case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is an old .xls workbook, or one with a password: save it as .xlsx, without one")
	case opts.Sheet != "":
		return errNoSheets
	case sparse.IsMarket(start):
		return in.loadMarket(r)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return errors.New("this file is compressed by gzip: unpack it, or pipe `gzip -dc FILE` into a command whose input is -")
	case !gambit.Matches(start):
		return in.take(table.Read(r, opts))
	case in.Minimize:
		return errNoCosts
	}
	file, err := gambit.Read(r, gambit.Options{Name: in.GameName(), Encoding: opts.Encoding})
	if err != nil {
		return err
	}
	m := file.Matrix
	if m == nil {
		return &NotMatrixError{file.Game}
	}
	in.rules, in.Sum = file.Game, &m.Sum
	return in.take(&table.Table{Rows: len(m.RowLabels), Cols: len(m.ColLabels), Payoffs: m.Payoffs, RowLabels: m.RowLabels, ColLabels: m.ColLabels}, nil)
}

// take makes a table the input, unless reading it has failed.
func (in *Input) take(t *table.Table, err error) error {
	if err != nil {
		return err
	}
	in.Source, in.Single = tableSource{t}, true
	in.RowLabels, in.ColLabels = t.RowLabels, t.ColLabels
	in.Percent, in.Diagonal, in.Notes = t.Percent, t.Diagonal, t.Notes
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
