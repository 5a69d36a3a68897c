package tree_test

import (
	"slices"

	"github.com/matrixgame/matrixgame/game"
)

// A node is a game written out as a tree, faults and all.
type node struct {
	turn     int
	key      string
	actions  []int // nil is 0, 1 and so on
	numbers  []float64
	children []*node
	feature  float32
}

func pays(payoffs ...float64) *node { return &node{turn: game.Terminal, numbers: payoffs} }

func chance(probabilities []float64, children ...*node) *node {
	return &node{turn: game.Chance, numbers: probabilities, children: children}
}

func coin(heads, tails *node) *node { return chance([]float64{0.5, 0.5}, heads, tails) }

func move(player int, key string, children ...*node) *node {
	return &node{turn: player, key: key, children: children}
}

func choice(player int, key string) *node { return move(player, key, pays(1, -1), pays(-2, 2)) }

func (n *node) with(change func(*node)) *node {
	change(n)
	return n
}

type script struct {
	root *node
	info game.Info
}

func scripted(root *node) script {
	return script{root, game.Info{Name: "script", Players: 2, Actions: 4, Features: 1}}
}

func (g script) Info() game.Info   { return g.info }
func (g script) Start() game.State { return &cursor{g.root} }

type cursor struct{ *node }

func (c *cursor) Turn() int                       { return c.turn }
func (c *cursor) Chances(dst []float64) []float64 { return append(dst, c.numbers...) }
func (c *cursor) Payoffs(dst []float64) []float64 { return append(dst, c.numbers...) }
func (c *cursor) Key(_ int, dst []byte) []byte    { return append(dst, c.key...) }
func (c *cursor) CopyFrom(other game.State)       { c.node = other.(*cursor).node }
func (c *cursor) Encode(_ int, dst []float32)     { dst[0] = c.feature }
func (c *cursor) Play(action int)                 { c.node = c.children[slices.Index(c.Actions(0, nil), action)] }

func (c *cursor) Actions(_ int, dst []int) []int {
	if c.actions != nil {
		return append(dst, c.actions...)
	}
	for action := range c.children {
		dst = append(dst, action)
	}
	return dst
}
