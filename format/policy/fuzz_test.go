package policy_test

import (
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/policy"
	"github.com/matrixgame/matrixgame/game/builtin"
	"github.com/matrixgame/matrixgame/game/tree"
)

// A policy that fits the game has a score.
func FuzzRead(f *testing.F) {
	const kuhn = `{"format_version":1,"game":"kuhn_poker","default":"uniform","policy":[{"0":{"0":0.8,"1":0.2},"0pb":{"0":1}},{"1b":{"1":1e0}}]}`
	f.Add(kuhn)
	f.Add("\ufeff" + `{"games":[` + kuhn + `,{"policy":[{},null]}]}`)
	g, _ := builtin.Load("kuhn_poker")
	whole, err := tree.Compile(f.Context(), g, tree.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tables, _ := policy.Read(strings.NewReader(text))
		for _, table := range tables {
			if flat, err := whole.Flatten(t.Context(), table); err == nil {
				if score, err := engine.EvaluateTree(whole, 0, flat); err != nil || !(score.NashConv >= 0 && score.NashConv <= 4) {
					t.Errorf("NashConv is %v: %v", score.NashConv, err)
				}
			}
		}
	})
}
