package policy_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/matrixgame/matrixgame/format/policy"
	"github.com/matrixgame/matrixgame/game"
)

var sample = game.Policy{Game: `a "game"`, Partial: true, Players: []map[string]game.Mix{
	{"two\nlines <\\>": {Actions: []int{2, 10}, Probabilities: []float64{1. / 3, 2. / 3}}, "": {Actions: []int{0, 1}, Probabilities: []float64{1e-300, 1}}},
	{},
}}

func TestRoundTrip(t *testing.T) {
	var text bytes.Buffer
	if err := policy.Write(&text, sample); err != nil {
		t.Fatal(err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text.String())
	for name, saved := range map[string]string{
		"as written": text.String(), "from Notepad": "\ufeff" + strings.ReplaceAll(text.String(), "\n", "\r\n"), "from PowerShell": wide,
		"version 1": `{"format_version": 1.0, "game": "a \"game\"", "default": "uniform", "policy": [{"": {"0":1e-300,"1":1},
			"two\nlines <\\>": {"10":0.6666666666666666,"2":0.3333333333333333}},{}]}`,
	} {
		if got, err := policy.Read(strings.NewReader(saved)); err != nil || !reflect.DeepEqual(got, []game.Policy{sample}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestSeveralGames(t *testing.T) {
	path, other := filepath.Join(t.TempDir(), "all.json"), game.Policy{Game: "other", Players: sample.Players}
	if err := policy.SaveAll(t.Context(), path, func(yield func(game.Policy, error) bool) { _ = yield(sample, nil) && yield(other, nil) }); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	if got, err := policy.Read(bytes.NewReader(data)); err != nil || !reflect.DeepEqual(got, []game.Policy{sample, other}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadFiles(t *testing.T) {
	for text, message := range map[string]string{
		"":                                     "line 1: this is not JSON",
		"{\n\n\"policy\": [{},]}":              "line 3: this is not JSON",
		`{"policy": {"a": {"0": 1}}}`:          "one map for each player",
		`{"policy": [{"a": {"fold": 1}}]}`:     "out of place",
		`{"policy": [{"a": {"0": "1"}}]}`:      "out of place",
		`{"game": "kuhn_poker"}`:               "no policy in it",
		`{"format_version": 2, "policy": 7}`:   "format version 2",
		`{"default": "first", "policy": [{}]}`: `only be "uniform"`,
		"PK\x03\x04\xff":                       "-o FILE.json",
		"player,action,probability":            "-o FILE.json",
		"\xd8\x01\x00\x00\x00\x00\x00\x00{":    "run folder",
		strings.Repeat("[", 1e6):               "not JSON",
	} {
		if _, err := policy.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.40q: got %v, want %q", text, err, message)
		}
	}
}
