package main

import (
	"context"
	"fmt"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/policy"
	"github.com/matrixgame/matrixgame/format/result"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

func (s *solveCmd) save(ctx context.Context, in *input.Input, res *engine.Result) error {
	if hasExtension(s.Output, ".json") {
		if len(res.BadCells) > 0 {
			cell := res.BadCells[0]
			cell.Payoff = in.Stated(cell.Payoff)
			return fmt.Errorf("%s: %w", in.Name, cell)
		}
		if err := policy.Save(ctx, s.Output, builtin.MatrixPolicy(in.GameName(), res.Row, res.Col)); err != nil {
			return err
		}
	} else if s.Output != "" {
		file := result.File{
			Solutions: res.Solutions, Iterations: res.Iterations, Threads: parallel.Threads(s.Threads),
			Single: in.Single, RowLabels: in.RowLabels, ColLabels: in.ColLabels, Minimize: in.Minimize,
		}
		if err := file.Save(ctx, s.Output); err != nil {
			return err
		}
	}
	return nil
}
