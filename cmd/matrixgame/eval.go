package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/input"
	"github.com/matrixgame/matrixgame/format/policy"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
)

type evalCmd struct {
	Game         string `arg:"" help:"A game string such as leduc_poker, or a file with one matrix."`
	Policy       string `arg:"" help:"uniform, or a policy file."`
	Output       string `short:"o" placeholder:"POLICY.json" help:"Save the policy as a table."`
	BestResponse string `placeholder:"POLICY.json" help:"Save each player's best response to the others."`
	jsonFlag
	deviceFlags
	readingFlags `group:"Reading"`
}

func (*evalCmd) Help() string {
	return `Examples:

  matrixgame eval leduc_poker uniform
  matrixgame eval leduc_poker policy.json --best-response reply.json`
}

func (e *evalCmd) Run(c *console) error {
	if err := cmp.Or(e.reading().Table.Validate(), e.checkNames()); err != nil {
		return usageError{err}
	}
	device, err := e.open()
	if err != nil {
		return err
	}
	defer device.Close()
	g, err := input.Game(e.Game, e.reading())
	if err != nil {
		return err
	}
	if err := checkOutputs([]fs.FileInfo{fileOf(e.Game), fileOf(e.Policy)}, e.Output, e.BestResponse); err != nil {
		return err
	}
	table, err := e.read(c, g)
	if err != nil {
		return fmt.Errorf("%s: %w", e.Policy, err)
	}

	ctx, stop := interruptible()
	defer stop()
	t, err := tree.Compile(ctx, g, tree.Options{})
	if err != nil {
		return err
	}
	probabilities := t.Uniform()
	if table != nil {
		if probabilities, err = t.Flatten(ctx, *table); err != nil {
			return fmt.Errorf("%s: %w", e.Policy, err)
		}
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
			Infosets []int `json:"infosets"`
		}{scoreObject(g, score), t.InfosetCounts()})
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

// read returns nil for uniform play.
func (e *evalCmd) read(c *console, g game.Game) (*game.Policy, error) {
	if strings.EqualFold(e.Policy, "uniform") {
		return nil, nil
	}
	file, err := os.Open(e.Policy)
	if err != nil {
		return nil, errors.Unwrap(err) // without the path
	}
	defer file.Close()
	tables, err := policy.Read(file)
	if err != nil {
		return nil, err
	}
	name := g.Info().Name
	k := slices.IndexFunc(tables, func(p game.Policy) bool {
		named, err := builtin.Load(p.Game)
		return p.Game == name || err == nil && named.Info().Name == name
	})
	switch {
	case k >= 0:
		return &tables[k], nil
	case len(tables) > 1:
		return nil, fmt.Errorf("none of its %d policies is for %s; the first is for %s", len(tables), name, tables[0].Game)
	case tables[0].Game != "":
		c.warn("%s was made for %s, not %s", e.Policy, tables[0].Game, name)
	}
	return &tables[0], nil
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
