package main

import (
	"errors"
	"fmt"

	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/table"
	"github.com/matrixgame/matrixgame/tensor"
)

// deviceFlags are embedded by every command that computes.
type deviceFlags struct {
	Device  string `default:"auto" placeholder:"NAME" help:"Where to compute: auto, cpu, cuda or cuda:N."`
	Threads int    `placeholder:"N" help:"CPU threads (default: all cores)."`
}

func (f deviceFlags) open() (*tensor.Device, error) {
	if f.Threads < 0 {
		return nil, usageError{fmt.Errorf("--threads is %d: it must not be negative", f.Threads)}
	}
	device, err := tensor.Open(f.Device, f.Threads)
	if errors.Is(err, tensor.ErrDeviceName) {
		return nil, usageError{err}
	}
	return device, err
}

// readingFlags are embedded by every command that takes a matrix.
type readingFlags struct {
	Array   string `placeholder:"NAME" help:"Which array of an .npz holds the games."`
	Labels  string `placeholder:"SIDE" help:"Where a table has labels: both, rows, columns or none (default: work it out)."`
	Decimal string `placeholder:"MARK" help:"A table's decimal mark: point or comma (default: work it out)."`
	Seed    uint64 `placeholder:"S" help:"Seed for random(...) and for sampling (default: 0)."`
}

func (f readingFlags) reading() input.Options {
	return input.Options{Array: f.Array, Seed: f.Seed, Table: table.Options{Labels: table.Labels(f.Labels), Decimal: table.Decimal(f.Decimal)}}
}

// jsonFlag is embedded by every command that prints a result.
type jsonFlag struct {
	JSON bool `help:"Print one JSON object in place of text."`
}

// positive returns an optional flag's value, or 0 if it is absent. It refuses an explicit
// 0, which the engine would take to mean its default.
func positive[T ~int | ~int64 | ~float64](name string, flag *T) (T, error) {
	if flag == nil {
		return 0, nil
	}
	if *flag > 0 {
		return *flag, nil
	}
	return 0, fmt.Errorf("--%s is %v: it must be above 0, or left out", name, *flag)
}
