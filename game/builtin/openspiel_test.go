package builtin_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game"
)

func checkCensus(t *testing.T, g game.Game, want census) {
	t.Helper()
	got := takeCensus(g)
	if floats.EqualApprox(got.UniformValues, want.UniformValues, 1e-11) {
		got.UniformValues = want.UniformValues
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", g.Info().Name, got, want)
	}
}

func TestAgainstOpenSpielsData(t *testing.T) {
	const path = "../../../shared/data/openspiel.json"
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip(path + " is absent")
	} else if err != nil {
		t.Fatal(err)
	}
	var data struct {
		Games map[string]struct {
			census
			Text    string `json:"game_string"`
			Samples []struct {
				Player  int      `json:"player"`
				Name    string   `json:"string"`
				History []int    `json:"history"`
				Actions []int    `json:"legal_actions"`
				Names   []string `json:"action_names"`
			} `json:"sample_infostates"`
		} `json:"games"`
	}
	if err := json.Unmarshal(text, &data); err != nil || len(data.Games) == 0 {
		t.Fatalf("read %d games: %v", len(data.Games), err)
	}
	for name, want := range data.Games {
		t.Run(name, func(t *testing.T) {
			g := load(t, want.Text)
			checkCensus(t, g, want.census)
			for _, sample := range want.Samples {
				s := after(g, sample.History...)
				if s.Turn() != sample.Player {
					t.Fatalf("after %v it is the turn of %d, want %d", sample.History, s.Turn(), sample.Player)
				}
				name, actions := game.InfosetName(s, sample.Player), s.Actions(sample.Player, nil)
				var names []string
				for _, action := range actions {
					names = append(names, game.ActionName(s, sample.Player, action))
				}
				if name != sample.Name || !slices.Equal(actions, sample.Actions) || !slices.Equal(names, sample.Names) {
					t.Errorf("got %q with actions %v %q, want %+v", name, actions, names, sample)
				}
			}
		})
	}
}
