package tree

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/keys"
)

// A recording is what one walk finds of a variant.
type recording struct {
	outcomes []float64 // [leaf, 1+player]
	bounds   Bounds

	// In a sweep, shape is a hash of where the decisions are, and of their keys and actions.
	sweep bool
	shape uint64
}

func (r *recording) decision(w *walker, player int, key []byte, actions []int) {
	if !r.sweep {
		return
	}
	hash := uint64(w.Histories*MaxPlayers + player)
	for ; len(key) >= 8; key = key[8:] {
		hash = blend(hash, binary.LittleEndian.Uint64(key))
	}
	for _, b := range key {
		hash = blend(hash, uint64(b))
	}
	for _, action := range actions {
		hash = blend(hash, uint64(action))
	}
	r.shape += hash
}

func (r *recording) ending(chance float64, payoffs []float64, newLeaf bool) {
	r.bounds.Include(payoffs)
	if newLeaf {
		outcomes := append(roomy(r.outcomes, 1+len(payoffs)), chance)
		for _, payoff := range payoffs { // too few to be worth a call of memmove
			outcomes = append(outcomes, payoff)
		}
		r.outcomes = outcomes
		return
	}
	leaf := r.outcomes[len(r.outcomes)-1-len(payoffs):]
	if leaf[0] += chance; chance > 0 {
		for p, payoff := range payoffs {
			leaf[1+p] += (payoff - leaf[1+p]) * (chance / leaf[0])
		}
	}
}

// replay records a further variant of t.
func (r *recording) replay(ctx context.Context, g game.Game, t *Tree, first *recording) error {
	w, err := newWalker(ctx, g)
	if err != nil {
		return err
	}
	*r = recording{outcomes: r.outcomes[:0], sweep: true}
	differs := fmt.Errorf("%s and %s do not share a tree: the games of a batch may differ only in payoffs and in the probabilities of chance",
		t.Variants[0].Game.Info().Name, w.info.Name)
	var key []byte
	w.decide = func(s game.State, player int, actions []int) (int32, error) {
		key = s.Key(player, key[:0])
		r.decision(w, player, key, actions)
		return 0, nil
	}
	w.end = r.ending
	w.pause = func() error {
		if w.Histories > t.Histories {
			return differs
		}
		return nil
	}
	if err := w.run(); err != nil {
		return err
	}
	if w.Size != t.Size || r.shape != first.shape || len(r.outcomes) != len(first.outcomes) || w.info.Players != t.Players {
		return differs
	}
	return nil
}

// A classifier splits the classes of a tree's leaves as variants tell them apart. Card games have
// a few dozen, so a sweep takes little more memory than one game.
type classifier struct {
	tree    *Tree
	parents []int32 // [class]: the one that it was split from
	splits  keys.Table
}

func newClassifier(t *Tree) *classifier {
	t.Classes = make([]int32, len(t.Leaves)/t.Players)
	return &classifier{tree: t, parents: []int32{0}}
}

func (c *classifier) add(variant int, g game.Game, r *recording) {
	width, before := 1+c.tree.Players, len(c.parents)
	outcomes := slices.Repeat([]float64{math.NaN()}, before*width)
	c.splits.Reset()
	for leaf, class := range c.tree.Classes {
		found, known := r.outcomes[leaf*width:][:width], outcomes[int(class)*width:][:width]
		switch {
		case slices.Equal(found, known):
		case math.IsNaN(known[0]):
			copy(known, found)
		default:
			split, added := c.splits.Add(int(class), unsafe.Slice((*byte)(unsafe.Pointer(&found[0])), 8*width))
			if added {
				c.parents, outcomes = append(c.parents, class), append(outcomes, found...)
			}
			c.tree.Classes[leaf] = int32(before + split)
		}
	}
	c.tree.Variants[variant] = Variant{Game: g, Outcomes: outcomes, Bounds: r.bounds}
}

// finish gives each variant the classes that were split off after it.
func (c *classifier) finish() {
	width := 1 + c.tree.Players
	for k := range c.tree.Variants {
		v := &c.tree.Variants[k]
		for _, parent := range c.parents[len(v.Outcomes)/width:] {
			v.Outcomes = append(v.Outcomes, v.Outcomes[int(parent)*width:][:width]...)
		}
	}
}
