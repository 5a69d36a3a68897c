package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/result"
	"github.com/matrixgame/matrixgame/format/table"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
	"github.com/matrixgame/matrixgame/internal/progress"
)

type solveCmd struct {
	Input  string `arg:"" help:"A .npy, .npz or text table, - for standard input, or 'random(games=G,rows=M,cols=N)'."`
	Output string `short:"o" placeholder:"OUT" help:"Save the results as .npz or .csv."`
	jsonFlag

	Method         string         `group:"Solving" default:"auto" placeholder:"M" help:"auto or simplex (exact); rm, rm+, linear, dcfr or pcfr+ (regret methods)."`
	Tol            *float64       `group:"Solving" placeholder:"T" help:"Largest gap, as a share of the payoff range (default: 1e-9 exact, 1e-4 regret)."`
	Exploitability *float64       `group:"Solving" placeholder:"E" help:"Largest half gap, in payoff units."`
	Iterations     *int           `group:"Solving" placeholder:"N" help:"Stop a regret method after N iterations."`
	Time           *time.Duration `group:"Solving" placeholder:"D" help:"Stop after this long, such as 500ms or 2m."`
	Floor          float64        `group:"Solving" placeholder:"P" help:"Least probability of any action."`
	Start          string         `group:"Solving" placeholder:"RESULT.npz" help:"Start a regret method from an earlier result."`
	Trace          string         `group:"Solving" placeholder:"FILE.csv" help:"Save a regret method's gap, regret and entropy at iterations 1, 2, 4 and so on."`
	deviceFlags    `group:"Solving"`

	Array   string `group:"Reading" placeholder:"NAME" help:"Which array of an .npz holds the games."`
	Labels  string `group:"Reading" placeholder:"SIDE" help:"Where a table has labels: both, rows, columns or none (default: work it out)."`
	Decimal string `group:"Reading" placeholder:"MARK" help:"A table's decimal mark: point or comma (default: work it out)."`
	Seed    uint64 `group:"Reading" placeholder:"S" help:"Seed for random(...) (default: 0)."`
}

func (*solveCmd) Help() string {
	return `The row player maximises. The exit status is 0 when done, 1 for bad input or a failure,
2 for wrong usage, and 3 when some game is invalid or missed its tolerance.

Examples:

  matrixgame solve examples/matchups.csv
  matrixgame solve games.npy -o result.npz
  matrixgame solve games.npy --method rm+ --tol 1e-4 --trace trace.csv
  matrixgame solve 'random(games=1000,rows=10,cols=10)' --json`
}

func (s *solveCmd) Run(c *console) error {
	opts, err := s.engineOptions()
	reading := input.Options{
		Array: s.Array, Seed: s.Seed,
		Table: table.Options{Labels: table.Labels(s.Labels), Decimal: table.Decimal(s.Decimal)},
	}
	if err := cmp.Or(err, reading.Table.Validate(), s.checkNames()); err != nil {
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
	if err := s.checkOutputs(in); err != nil {
		return err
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
	return report{s, in, res}.print(c)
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
	case s.Trace != "" && !strings.EqualFold(filepath.Ext(s.Trace), ".csv"):
		return fmt.Errorf("a trace is CSV, so %q must end in .csv", s.Trace)
	case s.Output == "":
		return nil
	case s.Trace != "" && atomicfile.Same(s.Output, s.Trace):
		return fmt.Errorf("-o and --trace both name %s", s.Output)
	default:
		return result.CheckName(s.Output)
	}
}

func (s *solveCmd) checkOutputs(in *input.Input) error {
	inputs := []fs.FileInfo{in.File}
	if start, err := os.Stat(s.Start); err == nil {
		inputs = append(inputs, start)
	}
	for _, path := range []string{s.Output, s.Trace} {
		if path == "" {
			continue
		}
		if err := atomicfile.Check(path, inputs...); err != nil {
			return err
		}
	}
	return nil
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
	if s.Output != "" {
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
