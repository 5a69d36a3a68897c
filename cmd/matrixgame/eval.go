package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/policy"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
	"github.com/matrixgame/matrixgame/tensor"
	"github.com/matrixgame/matrixgame/train"
)

type evalCmd struct {
	Game         string `arg:"" help:"A game string such as leduc_poker, a Gambit .nfg or .efg, or a file with one matrix."`
	Policy       string `arg:"" help:"uniform, a policy file, or a run folder."`
	Output       string `short:"o" placeholder:"POLICY.json" help:"Save the policy as a table."`
	BestResponse string `placeholder:"POLICY.json" help:"Save each player's best response to the others."`
	jsonFlag
	deviceFlags
	readingFlags `group:"Reading"`
}

func (*evalCmd) Help() string {
	return `Examples:

  matrixgame eval leduc_poker uniform
  matrixgame eval leduc_poker policy.json --best-response reply.json
  matrixgame eval game.efg uniform`
}

func (e *evalCmd) Run(c *console) error {
	if err := e.checkNames(); err != nil {
		return usageError{err}
	}
	device, err := e.open()
	if err != nil {
		return err
	}
	defer device.Close()
	g, notes, err := c.openGame(e.Game, e.reading())
	if err != nil {
		return err
	}
	if err := checkOutputs([]fs.FileInfo{fileOf(e.Game), fileOf(e.Policy), fileOf(filepath.Join(e.Policy, train.SettingsFile))}, e.Output, e.BestResponse); err != nil {
		return err
	}
	tabulate, err := e.read(c, g, device)
	if err != nil {
		return err
	}

	ctx, stop := interruptible()
	defer stop()
	t, err := tree.Compile(ctx, g, tree.Options{})
	if err != nil {
		return err
	}
	probabilities, err := tabulate(ctx, t)
	if err != nil {
		return fmt.Errorf("%s: %w", e.Policy, err)
	}
	score, err := engine.EvaluateTree(t, 0, probabilities)
	if err != nil {
		return err
	}
	if err := e.save(ctx, t, probabilities); err != nil {
		return err
	}
	if e.JSON {
		return c.printJSON(struct {
			*scoreJSON
			Infosets []int    `json:"infosets"`
			Notes    []string `json:"notes,omitempty"`
		}{scoreObject(g, score), t.InfosetCounts(), notes})
	}
	printScore(c.out, score)
	printSaved(c.out, e.Output, e.BestResponse)
	return nil
}

func (e *evalCmd) checkNames() error {
	for _, path := range []string{e.Output, e.BestResponse} {
		if path != "" && !hasExtension(path, ".json") {
			return fmt.Errorf("a policy file is JSON, so %q must end in .json", path)
		}
	}
	if e.Output != "" && atomicfile.Same(e.Output, e.BestResponse) {
		return fmt.Errorf("-o and --best-response both name %s", e.Output)
	}
	return nil
}

// A tabulator lays a policy out on a tree.
type tabulator func(context.Context, *tree.Tree) ([]float64, error)

// read opens the policy before the tree is compiled, which may take long.
func (e *evalCmd) read(c *console, g game.Game, device *tensor.Device) (tabulator, error) {
	if strings.EqualFold(e.Policy, "uniform") {
		return func(_ context.Context, t *tree.Tree) ([]float64, error) { return t.Uniform(), nil }, nil
	}
	if info := fileOf(e.Policy); info != nil && info.IsDir() {
		networks, err := train.LoadPolicy(g, train.Options{Dir: e.Policy, Device: device}) // they go with the device
		if err != nil {
			return nil, err
		}
		e.warnOfGame(c, networks.Game(), g)
		return networks.Tabulate, nil
	}
	table, err := e.readTable(g)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Policy, err)
	}
	e.warnOfGame(c, table.Game, g)
	return func(ctx context.Context, t *tree.Tree) ([]float64, error) { return t.Flatten(ctx, *table) }, nil
}

func isNameOf(name string, g game.Game) bool {
	named, err := builtin.Load(name)
	return name == g.Info().Name || err == nil && named.Info().Name == g.Info().Name
}

func (e *evalCmd) warnOfGame(c *console, madeFor string, g game.Game) {
	if madeFor != "" && !isNameOf(madeFor, g) {
		c.warn("%s was made for %s, not %s", e.Policy, madeFor, g.Info().Name)
	}
}

func (e *evalCmd) readTable(g game.Game) (*game.Policy, error) {
	file, err := os.Open(e.Policy)
	if err != nil {
		return nil, errors.Unwrap(err) // without the path
	}
	defer file.Close()
	tables, err := policy.Read(file)
	if err != nil {
		return nil, err
	}
	k := slices.IndexFunc(tables, func(p game.Policy) bool { return isNameOf(p.Game, g) })
	if k < 0 && len(tables) > 1 {
		return nil, fmt.Errorf("none of its %d policies is for %s; the first is for %s", len(tables), g.Info().Name, tables[0].Game)
	}
	return &tables[max(k, 0)], nil
}

func (e *evalCmd) save(ctx context.Context, t *tree.Tree, probabilities []float64) error {
	write := func(path string, probabilities []float64) error {
		table, err := t.Table(ctx, 0, probabilities)
		if err != nil {
			return err
		}
		return policy.Save(ctx, path, table)
	}
	if e.Output != "" {
		if err := write(e.Output, probabilities); err != nil {
			return err
		}
	}
	if e.BestResponse == "" {
		return nil
	}
	responses, err := engine.BestResponses(t, 0, probabilities)
	if err != nil {
		return err
	}
	return write(e.BestResponse, responses)
}
