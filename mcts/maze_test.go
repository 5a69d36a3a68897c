package mcts_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/matrixgame/matrixgame/game"
)

// A maze is a game in which a hash of the moves decides who moves next, so that players often move
// twice, and chance has more outcomes than they have actions.
type maze struct {
	seed           uint64
	players, depth int
	chance         bool
	scale, offset  float64 // of the payoffs, which add up to 3·offset
}

// boundedMaze declares its payoffs' range.
type boundedMaze struct{ maze }

func (g boundedMaze) PayoffRange() (low, high float64) { return g.offset - g.scale, g.offset + g.scale }

func (g maze) Info() game.Info {
	return game.Info{Name: "maze", Players: g.players, Actions: 11, PerfectInformation: true}
}

func (g maze) Start() game.State { return &mazeState{g, g.seed, 0} }

type mazeState struct {
	maze
	hash  uint64
	moves int
}

func (s *mazeState) draw(label, n uint64) int {
	var source rand.PCG
	source.Seed(s.hash, label*0x9e3779b97f4a7c15)
	return int(source.Uint64() % n)
}

func (s *mazeState) Turn() int {
	switch {
	case s.moves == s.depth || s.moves > 1 && s.draw(1, 10) == 0:
		return game.Terminal
	case s.chance && s.draw(2, 6) == 0:
		return game.Chance
	}
	return s.draw(3, uint64(s.players))
}

func (s *mazeState) Actions(player int, dst []int) []int {
	count, step := 1+s.draw(4, 4), 3
	if player == game.Chance {
		count, step = 13, 100
	}
	for i := range count {
		dst = append(dst, step*i+1)
	}
	return dst
}

func (s *mazeState) Chances(dst []float64) []float64 {
	for i := range 13 {
		dst = append(dst, float64(i)/78)
	}
	return dst
}

func (s *mazeState) Key(_ int, dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(dst, s.hash)
}

func (s *mazeState) Play(action int) {
	s.hash, s.moves = uint64(s.draw(10+uint64(action), 1<<62)), s.moves+1
}

func (s *mazeState) Payoffs(dst []float64) []float64 {
	won := s.scale * float64(s.draw(5, 5)-2) / 2
	return append(dst, s.offset+won, 2*s.offset-won)[:len(dst)+s.players]
}

func (s *mazeState) CopyFrom(other game.State) { *s = *other.(*mazeState) }

// An oracle is plain expectiminimax.
type oracle struct {
	game  game.Game
	known map[string]float64
}

func (o oracle) child(s game.State, action int) game.State {
	child := o.game.Start()
	child.CopyFrom(s)
	child.Play(action)
	return child
}

// value is what a player gets from perfect play.
func (o oracle) value(s game.State, player int) (value float64) {
	turn := s.Turn()
	if turn == game.Terminal {
		return s.Payoffs(nil)[player]
	}
	key := string(s.Key(turn, []byte{byte(player)}))
	if value, ok := o.known[key]; ok {
		return value
	}
	var values []float64
	for _, action := range s.Actions(turn, nil) {
		values = append(values, o.value(o.child(s, action), player))
	}
	switch turn {
	case game.Chance:
		for i, p := range s.Chances(nil) {
			value += p * values[i]
		}
	case player:
		value = slices.Max(values)
	default:
		value = slices.Min(values)
	}
	o.known[key] = value
	return value
}
