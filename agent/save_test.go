package agent

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/format/checkpoint"
)

func TestALoadedBotGoesOnExactly(t *testing.T) {
	for _, name := range []string{"matrix_rps", "leduc_poker"} {
		room := load(t, name)
		for _, agent := range []string{"adaptive", "adaptive:limit=0.05", "regret", "regret:average", "cycle:7", "equilibrium"} {
			bots, paths := []*Bot{botOf(t, room, agent, 1), botOf(t, room, "regret", 2)}, []string{t.TempDir() + "/first", t.TempDir() + "/second"}
			loaded := []*Bot{botOf(t, room, agent, 3), botOf(t, room, "regret", 4)}
			meanOf(t, bots[0], bots[1], 151)
			for k, bot := range bots {
				if err := bot.Save(t.Context(), paths[k]); err != nil {
					t.Fatal(err)
				} else if err := loaded[k].Load(paths[k]); err != nil {
					t.Fatal(err)
				}
			}
			want, got := meanOf(t, bots[0], bots[1], 200), meanOf(t, loaded[0], loaded[1], 200)
			if got != want || !bytes.Equal(fileOf(t, bots[0]), fileOf(t, loaded[0])) {
				t.Errorf("%s in %s: it gets %v unbroken and %v loaded, or the states differ", agent, name, want, got)
			}
		}
	}
}

func fileOf(t *testing.T, bot *Bot) []byte {
	path := t.TempDir() + "/bot"
	if err := bot.Save(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func TestEstimatedPayoffsAreSaved(t *testing.T) {
	room, path := matrix(t, 4, 5, randomPayoffs(1, 20, 1, 0)), t.TempDir()+"/bot"
	changed := func() *world { return &world{4, 5, randomPayoffs(2, 20, 1, 0), 0.02, rand.New(rand.NewPCG(1, 2))} }
	bot, loaded := botOf(t, room, "adaptive", 1), botOf(t, room, "adaptive", 2)
	changed().play(t, bot, -1, 150)
	if err := bot.Save(t.Context(), path); err != nil {
		t.Fatal(err)
	} else if err := loaded.Load(path); err != nil {
		t.Fatal(err)
	}
	if want, got := changed().play(t, bot, -1, 200), changed().play(t, loaded, -1, 200); got != want {
		t.Errorf("it gets %v unbroken and %v loaded", want, got)
	}
}

var update = flag.Bool("update", false, "write the fixtures that are missing")

// The fixtures have met 300 games of the first action, and are sure to exploit it in the next.
func TestFixtures(t *testing.T) {
	for _, c := range [][2]string{{"matrix_rps", "adaptive"}, {"kuhn_poker", "adaptive"}, {"matrix_rps", "regret"}} {
		room, path := load(t, c[0]), filepath.Join("testdata", c[1]+"-"+c[0]+"-v1.agent")
		bot, other := botOf(t, room, c[1], 1), botOf(t, room, "always:0", 2)
		if _, err := os.Stat(path); err != nil && *update {
			meanOf(t, bot, other, 300)
			wantError(t, bot.Save(t.Context(), path), "<nil>")
		}
		if err := bot.Load(path); err != nil {
			t.Fatal(err)
		}
		if got := scoreOf(t, bot, other).Values[0]; got < 0.9 || bot.Games != 300 {
			t.Errorf("%s: after %d games it expects %v", path, bot.Games, got)
		}
	}
}

// This one has met 300 games of cycle:1 in seat 0, in which its rock against paper paid -0.5.
func TestAFixtureWithPatternsAndPayoffs(t *testing.T) {
	const path = "testdata/adaptive-patterns-v1.agent"
	bot := botOf(t, load(t, "matrix_rps"), "adaptive", 1)
	play := func(games int) (total float64) {
		for k := range games {
			row := must(bot.Act(t.Context(), bot.room.game.Start(), 0))
			payoff := [3][3]float64{{0, -0.5, 1}, {1, 0, -1}, {-1, 1, 0}}[row][k%3]
			wantError(t, bot.ObserveCell(0, row, k%3, payoff), "<nil>")
			total += payoff
		}
		return total
	}
	if _, err := os.Stat(path); err != nil && *update {
		play(300)
		wantError(t, bot.Save(t.Context(), path), "<nil>")
	}
	if wantError(t, bot.Load(path), "<nil>"); play(6) != 6 {
		t.Error("it has forgotten the cycle")
	}
}

func TestLoadRefusals(t *testing.T) {
	payoffs, path := []float64{0, 1, 2, 0.5}, t.TempDir()+"/bot"
	room := matrix(t, 2, 2, payoffs)
	bot := botOf(t, room, "adaptive", 1)
	meanOf(t, bot, botOf(t, room, "uniform", 2), 30)
	wantError(t, bot.Save(t.Context(), path), "<nil>")
	for text, other := range map[string]*Bot{
		"not of regret": botOf(t, room, "regret", 1), "not of adaptive in matrix_rps": botOf(t, load(t, "matrix_rps"), "adaptive", 1),
		"both must stay":       botOf(t, room, "adaptive:budget=0.1", 1),
		"does not fit":         botOf(t, matrix(t, 1, 4, payoffs), "adaptive", 1),
		"payoffs have changed": botOf(t, matrix(t, 2, 2, []float64{0, 1.5, 2, 0.5}), "adaptive", 1),
	} {
		wantError(t, other.Load(path), text)
	}

	var file savedBot
	wantError(t, checkpoint.Load(path, stateKind, &file, nil), "<nil>")
	before, learnt := fileOf(t, bot), string(file.Learnt)
	for _, edit := range [][2]string{
		{`"Stage":\d`, `"Stage":9`}, {`"Touched":\[0`, `"Touched":[7`}, {`"Plan":\[1,`, `"Plan":[`}, {`"Revision":0`, `"Revision":1`},
		{`"Seats":\[`, `"Seats":[null,`}, {`"Cells":null`, `"Cells":[{}]`},
	} {
		file.Learnt = regexp.MustCompile(edit[0]).ReplaceAll([]byte(learnt), []byte(edit[1]))
		wantError(t, checkpoint.Save(t.Context(), path, stateKind, file, nil), "<nil>")
		if err := bot.Load(path); err == nil || !strings.Contains(err.Error(), "does not fit") || !bytes.Equal(fileOf(t, bot), before) {
			t.Errorf("%s: got %v, or the bot has changed", edit[1], err)
		}
	}
	file.Version++
	wantError(t, checkpoint.Save(t.Context(), path, stateKind, file, nil), "<nil>")
	wantError(t, bot.Load(path), "version 2")
}
