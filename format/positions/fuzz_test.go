package positions_test

import (
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	games := []string{"connect_four", "tic_tac_toe", "goofspiel(num_cards=3)", "leduc_poker", "matrix_rps"}
	for k := range games {
		f.Add("moves,score\r\n1213 4\n# note\n\"1.2.3\"|x\n-\n1-2", uint8(k))
		f.Add("1.2.3\nstart", uint8(k))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		file, err := read(t, games[int(choice)%len(games)], text)
		if err != nil && strings.ContainsAny(err.Error(), "\x1b\n") || err == nil && len(file.Positions) == 0 {
			t.Errorf("got %v and %q", file, err)
		}
	})
}
