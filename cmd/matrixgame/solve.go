package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/policy"
	"github.com/matrixgame/matrixgame/format/result"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
	"github.com/matrixgame/matrixgame/internal/progress"
)

type solveCmd struct {
	Input  string `arg:"" help:"A .npy, .npz or text table, - for standard input, or a game string such as leduc_poker or 'random(games=G,rows=M,cols=N)'."`
	Output string `short:"o" placeholder:"OUT" help:"Save the results as .npz, as .csv (matrices) or as a .json policy file."`
	jsonFlag

	Method         string         `group:"Solving" default:"auto" placeholder:"M" help:"auto; simplex (exact, for matrices); cfr, cfr+, linear, dcfr or pcfr+ (regret); external or outcome (sampling)."`
	Tol            *float64       `group:"Solving" placeholder:"T" help:"Largest gap or NashConv, as a share of the payoff range (default: 1e-9 exact, 1e-4 regret)."`
	Exploitability *float64       `group:"Solving" placeholder:"E" help:"Largest half gap, or NashConv over the number of players, in payoff units."`
	Iterations     *int           `group:"Solving" placeholder:"N" help:"Stop a regret method after N iterations."`
	Time           *time.Duration `group:"Solving" placeholder:"D" help:"Stop after this long, such as 500ms or 2m."`
	Floor          float64        `group:"Solving" placeholder:"P" help:"Least probability of any action."`
	Start          string         `group:"Solving" placeholder:"RESULT.npz" help:"Start a regret method from an earlier result."`
	Trace          string         `group:"Solving" placeholder:"FILE.csv" help:"Save a regret method's gap, regret and entropy at iterations 1, 2, 4 and so on."`
	deviceFlags    `group:"Solving"`

	Checkpoint      string         `group:"Trees" placeholder:"FILE" help:"Keep the solver's state here (default: OUT.checkpoint, until the solve is done)."`
	CheckpointEvery *time.Duration `group:"Trees" placeholder:"D" help:"Time between checkpoints (default: 1m)."`
	Resume          bool           `group:"Trees" help:"Go on from the checkpoint."`

	readingFlags `group:"Reading"`
}

func (*solveCmd) Help() string {
	return `The row player maximises. The exit status is 0 when done, 1 for bad input or a failure,
2 for wrong usage, and 3 when some game is invalid or missed its tolerance.

Examples:

  matrixgame solve examples/matchups.csv
  matrixgame solve games.npy -o result.npz
  matrixgame solve games.npy --method rm+ --tol 1e-4 --trace trace.csv
  matrixgame solve 'random(games=1000,rows=10,cols=10)' --json
  matrixgame solve leduc_poker --exploitability 1e-5 -o policy.json
  matrixgame solve 'leduc_poker(raise1=1:3:256)' -o sweep.npz
  matrixgame solve 'leduc_poker(players=4)' --method external --time 10s -o policy.json

Games: ` + strings.Join(builtin.Names(), ", ")
}

func (s *solveCmd) Run(c *console) error {
	opts, err := s.engineOptions()
	reading := s.reading()
	if err := cmp.Or(err, reading.Table.Validate()); err != nil {
		return usageError{err}
	}
	if input.IsTree(s.Input) || opts.Method.Samples() {
		return s.solveTree(c, opts)
	}
	if err := s.checkNames(); err != nil {
		return usageError{err}
	}
	if opts.Device, err = s.open(); err != nil {
		return err
	}
	defer opts.Device.Close()

	reading.Threads = opts.Device.Threads()
	in, err := input.Open(s.Input, reading)
	if err != nil {
		return err
	}
	defer in.Close()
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
	return c.printFinding(report{s, in, res}, s.JSON, res.Failed())
}

func (s *solveCmd) engineOptions() (engine.Options, error) {
	opts := engine.Options{Floor: s.Floor, Trace: s.Trace != ""}
	var errs [5]error
	opts.Method, errs[0] = engine.ParseMethod(s.Method)
	opts.Tol, errs[1] = positive("tol", s.Tol)
	opts.Exploitability, errs[2] = positive("exploitability", s.Exploitability)
	opts.Iterations, errs[3] = positive("iterations", s.Iterations)
	opts.Time, errs[4] = positive("time", s.Time)
	return opts, cmp.Or(cmp.Or(errs[:]...), opts.Validate())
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

func (s *solveCmd) save(ctx context.Context, in *input.Input, res *engine.Result) error {
	if hasExtension(s.Output, ".json") {
		if len(res.BadCells) > 0 {
			return fmt.Errorf("%s: %w", in.Name, res.BadCells[0])
		}
		if err := policy.Save(ctx, s.Output, builtin.MatrixPolicy(in.GameName(), res.Row, res.Col)); err != nil {
			return err
		}
	} else if s.Output != "" {
		file := result.File{
			Solutions: res.Solutions, Iterations: res.Iterations,
			Single: in.Single, RowLabels: in.RowLabels, ColLabels: in.ColLabels,
		}
		if err := file.Save(ctx, s.Output); err != nil {
			return err
		}
	}
	if s.Trace == "" {
		return nil
	}
	points := func(yield func(int, result.TracePoint) bool) {
		for game, trace := range res.Trace {
			for _, point := range trace {
				if !yield(game, result.TracePoint(point)) {
					return
				}
			}
		}
	}
	return atomicfile.Write(ctx, s.Trace, func(w io.Writer) error { return result.WriteTrace(w, points) })
}
