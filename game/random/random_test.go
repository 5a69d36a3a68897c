package random_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/matrixgame/matrixgame/game/random"
)

func readAll(t rapid.TB, s *random.Source, window int) []float64 {
	games, rows, cols := s.Shape()
	all := make([]float64, games*rows*cols)
	for dst := range slices.Chunk(all, window*rows*cols) {
		if err := s.Read(dst); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestGamesDependOnlyOnSeedAndIndex(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, seed := rapid.IntRange(1, 9), rapid.Uint64().Draw(t, "seed")
		games, rows, cols := size.Draw(t, "games"), size.Draw(t, "rows"), size.Draw(t, "cols")
		short := readAll(t, random.New(games, rows, cols, seed), size.Draw(t, "window"))
		long := readAll(t, random.New(games+3, rows, cols, seed), games+3)
		if !slices.Equal(short, long[:len(short)]) {
			t.Fatal("the window or the batch's length changed a game")
		}
		both := slices.Concat(long, readAll(t, random.New(games, rows, cols, seed+1), 1))
		slices.Sort(both)
		if len(slices.Compact(both)) != len(long)+len(short) {
			t.Fatal("games or seeds share payoffs")
		}
	})
}

func TestPayoffsAreUniform(t *testing.T) {
	all := readAll(t, random.New(1000, 10, 10, 0), 1000)
	slices.Sort(all)
	n, distance := float64(len(all)), 0.0
	for i, a := range all {
		distance = max(distance, math.Abs((a+1)/2-float64(i)/n))
	}
	// The Kolmogorov-Smirnov bound at the 0.1% level.
	if all[0] < -1 || all[len(all)-1] >= 1 || !(distance < 1.95/math.Sqrt(n)) {
		t.Errorf("payoffs span [%v, %v], at distance %v from uniform", all[0], all[len(all)-1], distance)
	}
}

func TestReadRefusesWhatIsNotWholeGames(t *testing.T) {
	for _, s := range []*random.Source{random.New(1, 2, 2, 0), random.New(9, 3, 1, 0), random.New(9, 0, 2, 0)} {
		if s.Read(make([]float64, 8)) == nil {
			t.Errorf("%+v gave 8 payoffs", s)
		}
	}
}

func TestParse(t *testing.T) {
	got, single, err := random.Parse("random(games=1, rows=2, cols=3, seed=4)", 9)
	if err != nil || single || *got != *random.New(1, 2, 3, 4) {
		t.Errorf("got %+v, %v, %v", got, single, err)
	}
	got, single, err = random.Parse("random(cols=3,rows=2)", 9)
	if err != nil || !single || *got != *random.New(1, 2, 3, 9) {
		t.Errorf("got %+v, %v, %v", got, single, err)
	}
	for text, want := range map[string]string{
		"random":                        "write random(",
		"random(rows=2,cols=2":          "write random(",
		"random(rows=2)":                "both needed",
		"random(rows=0,cols=2)":         "positive",
		"random(rows=2,rows=3)":         "twice",
		"random(size=2)":                "unknown parameter",
		"random(rows=2,cols=2,seed=-1)": "seed",
	} {
		if _, _, err := random.Parse(text, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", text, err, want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	dst := make([]float64, 1000*10*10)
	b.SetBytes(int64(8 * len(dst)))
	for b.Loop() {
		if err := random.New(1000, 10, 10, 0).Read(dst); err != nil {
			b.Fatal(err)
		}
	}
}
