package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/result"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
	"github.com/matrixgame/matrixgame/internal/progress"
)

// solveMatrices takes dense matrices, one or a batch.
func (s *solveCmd) solveMatrices(c *console, in *input.Input, opts engine.Options) (err error) {
	if opts.Start, err = s.readStart(in); err != nil {
		return fmt.Errorf("--start %s: %w", s.Start, err)
	}

	ctx, stop := interruptible()
	defer stop()
	if err := checkOutputs([]fs.FileInfo{in.File, fileOf(s.Start)}, s.Output, s.Trace); err != nil {
		return err
	}
	if games, _, _ := in.Shape(); games != 1 && hasExtension(s.Output, ".json") {
		return usageError{fmt.Errorf("a policy file is for one matrix, so the results of %d must end in .npz or .csv", games)}
	}
	bar := progress.New(c.err, "solving")
	if bar != nil {
		opts.Progress = bar.Set
	}
	res, err := engine.SolveStream(ctx, in, opts)
	bar.Close()
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err := s.save(ctx, in, res); err != nil {
		return err
	}
	if err := s.saveTrace(ctx, res); err != nil {
		return err
	}
	return c.printFinding(report{s, in, res}, s.JSON, res.Failed())
}

func (s *solveCmd) checkNames() error {
	switch {
	case s.Checkpoint != "" || s.CheckpointEvery != nil || s.Resume:
		return errors.New("checkpoints are for game trees: to go on with matrices, use --start")
	case s.Trace != "" && !hasExtension(s.Trace, ".csv"):
		return fmt.Errorf("a trace is CSV, so %q must end in .csv", s.Trace)
	case s.Output == "" || hasExtension(s.Output, ".json"):
		return nil
	case s.Trace != "" && atomicfile.Same(s.Output, s.Trace):
		return fmt.Errorf("-o and --trace both name %s", s.Output)
	default:
		return result.CheckName(s.Output)
	}
}

func (s *solveCmd) readStart(in *input.Input) (*engine.Strategies, error) {
	if s.Start == "" {
		return nil, nil
	}
	games, rows, cols := in.Shape()
	row, col, err := result.ReadStrategies(s.Start, games, rows, cols)
	return &engine.Strategies{Row: row, Col: col}, err
}
