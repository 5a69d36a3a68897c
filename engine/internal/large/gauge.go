package large

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// gauge finds what PDHG needs to know of the payoffs, from products with random vectors. An
// action's pace is about one over the squared length of its row or column, so that actions with
// small payoffs keep up. The norm, which comes out a little low, is that of the payoffs so scaled.
func (v *view) gauge(first int) (paces [2][]float64, norm float64, err error) {
	const probes, powers = 12, 30
	rng := rand.New(rand.NewPCG(1, 1))
	var roots, vectors [2][]float64 // of the paces
	for player, list := range v.lists {
		roots[player], vectors[player] = slices.Repeat([]float64{1}, len(list)), make([]float64, len(list))
	}
	randomise := func(player int) {
		for k := range vectors[player] {
			vectors[player][k] = float64(rng.Uint64()&2) - 1
		}
	}
	// stretch multiplies the other player's vector, as a change of strategy of length 1.
	stretch := func(player int) (length float64, err error) {
		src, root := vectors[1-player], roots[1-player]
		floats.AddScaled(src, -floats.Dot(src, root)/floats.Dot(root, root), root)
		length = max(math.Sqrt(floats.Dot(src, src)), 1e-9)
		for k, x := range src {
			v.sides[1-player].shift[k] = float32(x * root[k] / length)
		}
		err = v.multiply(player)
		for k, x := range v.sides[player].change {
			vectors[player][k] = float64(x) * roots[player][k]
		}
		return length, err
	}
	for _, player := range [2]int{first, 1 - first} {
		squares := make([]float64, len(v.lists[player]))
		for range probes {
			randomise(1 - player)
			if _, err := stretch(player); err != nil {
				return paces, 0, err
			}
			for k, x := range vectors[player] {
				squares[k] += x * x
			}
		}
		paces[player] = pacesOf(squares)
		if player == first {
			hurry(paces[player], v.sides[player].anchor)
		}
		for k, pace := range paces[player] {
			roots[player][k] = math.Sqrt(pace)
		}
	}
	randomise(1)
	for n := 0; n <= powers && err == nil; n++ {
		norm, err = stretch(n % 2)
	}
	return paces, norm, err
}

// frozen is a pace at which an action hardly moves.
const frozen = 1e-3

// hurry keeps an action that is played from being frozen by one huge payoff. That payoff then
// slows the other player's action, which is the one that has to stay rare.
func hurry(paces, strategy []float64) {
	even := floats.Dot(strategy, strategy)
	for k, pace := range paces {
		if share := min(1, strategy[k]/even); pace < frozen*share*share {
			paces[k] = share * share
		}
	}
}

// pacesOf leaves at 1 the actions whose squared length differs from the usual by no more than
// the noise of a few probes does.
func pacesOf(squares []float64) []float64 {
	const noise, most = 2, 1e6
	var sample []float64
	for _, k := range evenly(255, len(squares)) {
		sample = append(sample, squares[k])
	}
	slices.Sort(sample)
	usual := max(sample[len(sample)/2], sample[len(sample)-1]/most, math.SmallestNonzeroFloat32)
	for k, square := range squares {
		ratio := usual / max(square, usual/most)
		if squares[k] = min(max(1, ratio/noise), ratio*noise); square == 0 {
			squares[k] = 1
		}
	}
	return squares
}
