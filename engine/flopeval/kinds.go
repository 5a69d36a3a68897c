package flopeval

import "github.com/matrixgame/matrixgame/game/poker"

// kinds sorts the hands on one board into those that its symmetries exchange. Every number in a walk is
// the same throughout a kind, so vectors have one for each.
type kinds struct {
	board poker.Set
	all   []poker.Hand
	of    [poker.Hands]int16 // the kind of each of those
	hands []poker.Hand       // [kind]: its first
	sizes []float64          // [kind]
}

// sort takes ascending hands.
func (k *kinds) sort(board poker.Set, all []poker.Hand, symmetries []poker.Permutation) {
	k.board, k.all, k.hands, k.sizes = board, all, k.hands[:0], k.sizes[:0]
	for _, h := range all {
		first := h
		for _, p := range symmetries {
			first = min(first, p.Hand(h))
		}
		if first == h {
			k.of[h], k.hands, k.sizes = int16(len(k.hands)), append(k.hands, h), append(k.sizes, 0)
		}
		k.of[h] = k.of[first]
		k.sizes[k.of[h]]++
	}
}
