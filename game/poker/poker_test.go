package poker_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/game/poker"
)

func deal(random *rand.Rand, n int) (cards []poker.Card) {
	for _, c := range random.Perm(poker.Cards)[:n] {
		cards = append(cards, poker.Card(c))
	}
	return cards
}

func set(t testing.TB, text string) poker.Set {
	t.Helper()
	cards, err := poker.ParseCards(text)
	if err != nil {
		t.Fatal(err)
	}
	return poker.SetOf(cards...)
}

func TestFiveCardHandsHaveTheKnownCounts(t *testing.T) {
	var counts [9]int
	var visit func(cards poker.Set, below poker.Card, left int)
	distinct := map[poker.Strength]bool{}
	visit = func(cards poker.Set, below poker.Card, left int) {
		if left == 0 {
			counts[cards.Strength().Category()]++
			distinct[cards.Strength()] = true
			return
		}
		for c := range below {
			visit(cards|c.Set(), c, left-1)
		}
	}
	visit(0, poker.Cards, 5)
	if want := [9]int{1302540, 1098240, 123552, 54912, 10200, 5108, 3744, 624, 40}; counts != want || len(distinct) != 7462 {
		t.Errorf("counts are %v in %d strengths, want %v in 7462", counts, len(distinct), want)
	}
}

func TestStrengthsAscend(t *testing.T) {
	var last poker.Strength
	for _, text := range strings.Fields(`7c5d4h3s2c KcQdJhTs8c Ac6d4h3s2c 2c2dAhKsQc 3c3d5h4s2c 3c3d6h4s2c AcAdKhQsJc 3c3d2h2sAc
		KcKdQhQs2c KcKdQhQs3c AcAd2h2s3c 2c2d2hAsKc 3c3d3h4s2c Ac2d3h4s5c 2d3h4s5c6c TcJdQhKsAc 7c5c4c3c2c Ac6c4c3c2c
		2c2d2hAsAc 3c3d3h2s2c 3c3d3h4s4c 2c2d2h2sAc 3c3d3h3s2c 3c3d3h3s4c Ac2c3c4c5c 2c3c4c5c6c TsJsQsKsAs`) {
		s := set(t, text).Strength()
		if s <= last {
			t.Errorf("%s is no stronger than the hand before", text)
		}
		last = s
	}
}

func TestMoreCardsAreAsStrongAsTheirBestFive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for k := range 40000 {
		var cards poker.Set
		for span := []int{16, 28, 52}[k%3]; cards.Len() < 6+k%2; { // few ranks make rare hands common
			cards |= poker.Card((48 + random.IntN(span)) % poker.Cards).Set()
		}
		var best poker.Strength
		for c := range cards.All() {
			best = max(best, (cards &^ c.Set()).Strength())
		}
		if cards.Strength() != best {
			t.Fatalf("%s: %x, want %x", poker.Names(slices.Collect(cards.All())), cards.Strength(), best)
		}
	}
}

func TestOperatorsEqualTheMatrixOfHands(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	boards := []poker.Set{set(t, "AsKsQsJsTs"), set(t, "2c2d2h2s"), set(t, "9h9c9dTcTs")}
	for size := 3; size <= 5; size++ {
		boards = append(boards, poker.SetOf(deal(random, size)...))
	}
	for _, board := range boards {
		var opponent, folds, ranked, showdowns poker.Vector
		var strengths [poker.Hands]poker.Strength
		for h := range poker.Hand(poker.Hands) {
			opponent[h], strengths[h] = max(0, random.Float64()-0.2), (h.Set() | board).Strength()
		}
		poker.Fold(&folds, &opponent, board)
		ranking := poker.NewRanking(board)
		ranking.Showdown(&showdowns, &opponent)
		ranking.Fold(&ranked, &opponent)
		for h := range poker.Hand(poker.Hands) {
			var fold, showdown float64
			for o := range poker.Hand(poker.Hands) {
				if h.Set()&o.Set() == 0 && (h.Set()|o.Set())&board == 0 {
					fold += opponent[o]
					showdown += opponent[o] * float64(cmp.Compare(strengths[h], strengths[o]))
				}
			}
			if !(math.Abs(folds[h]-fold)+math.Abs(ranked[h]-fold) < 1e-10 && math.Abs(showdowns[h]-showdown) < 1e-10) {
				t.Fatalf("board %x, %v: %v and %v, want %v and %v", board, h, folds[h], showdowns[h], fold, showdown)
			}
		}
	}
}

func TestFlopsFallInto1755Kinds(t *testing.T) {
	kinds := map[poker.Set]bool{}
	for h := range poker.Hand(poker.Hands) {
		_, low := h.Cards()
		for c := range low {
			flop := h.Set() | c.Set()
			kind, p := flop.Canonical()
			if kinds[kind] = true; p.Hand(h).Set()|p.Card(c).Set() != kind {
				t.Fatalf("%v does not take %v%v to its kind", p, h, c)
			}
		}
	}
	if all := poker.Permutations(); len(kinds) != 1755 || len(all) != 24 || all[0] != (poker.Permutation{0, 1, 2, 3}) {
		t.Errorf("%d kinds, and the permutations %v", len(kinds), all)
	}
}

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{
		"QQ+":             "AA KK QQ",
		"a5S - a3s":       "A5s A4s A3s",
		"K10o+;\r\n22-44": "KQo KJo KTo 44 33 22",
		"QJs+ 2A":         "AKs KQs QJs A2s A2o",
		"# KK\n[0]QQ, 33 - 22[/0],QQ+,[100]AKs[/100]44-22": "AA KK AKs 44",
		"T8s-75s,":                "T8s 97s 86s 75s",
		"KK:0, QQ+, AKo:0%, AK:1": "AA QQ AKs",
	} {
		r, err := poker.ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		for h := range poker.Hand(poker.Hands) {
			if (r[h] == 1) != slices.Contains(strings.Fields(want), h.Class().String()) {
				t.Errorf("%q gives %v the weight %v", text, h, r[h])
			}
		}
	}
	r, err := poker.ParseRange("K♥A♠ : 25%,AKo:1e-7,random:0.5")
	if err != nil {
		t.Fatal(err)
	}
	again, err := poker.ParseRange(r.String())
	if err != nil || *again != *r || !strings.HasPrefix(r.String(), "AsAh:0.5,AsAd:0.5,AsAc:0.5,AsKs:0.5,AsKh:0.25,AsKd:1e-07,") {
		t.Errorf("%.80s, %v", r, err)
	}
}

func TestBadTextIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "empty", "AA:0": "empty", "AsAs": "As appears twice", "QQ,AKx": `"AKx"`, "AA:50": "weight", "AA:NaN": "weight",
		"[50]AA[/5]": "not a hand", "AAs": "suited", "A5s-K2s": "alike", "A5s-A2o": "alike", "AA-A2": "alike", "é": "not a hand", "-": "not a hand",
		"QQ;AKo:0,75": `"AKo:0,75" could be`, "AKo: 0,25\nQQ": `"AKo:0,25" could be`, "AKo:0,5": "with a point",
	} {
		if _, err := poker.ParseRange(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{"AsKd as": "As appears twice", "AsK": `"K"`, "As1x": `"1x"`} {
		if _, err := poker.ParseCards(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestAWeightOfZeroMayComeBeforeAPair(t *testing.T) {
	for _, text := range []string{"AA:0, 99", "AA:0.0,99", "AA:0,99:1", "AA:0,99-99"} {
		if r, err := poker.ParseRange(text); err != nil || strings.Count(r.String(), "9") != 12 {
			t.Errorf("%q: %v, %v", text, r, err)
		}
	}
}

func BenchmarkStrength(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 3))
	sets := make([]poker.Set, 1<<14)
	for k := range sets {
		sets[k] = poker.SetOf(deal(random, 7)...)
	}
	for k := 0; b.Loop(); k++ {
		sets[k%(1<<14)].Strength()
	}
}

func BenchmarkOperators(b *testing.B) {
	board := set(b, "Ts6hAh")
	ranking := poker.NewRanking(board)
	var in, out poker.Vector
	for name, run := range map[string]func(){
		"rank":     func() { poker.NewRanking(board) },
		"showdown": func() { ranking.Showdown(&out, &in) },
		"fold":     func() { poker.Fold(&out, &in, board) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}
