package mccfr

import (
	"errors"

	"github.com/matrixgame/matrixgame/format/checkpoint"
)

// A Snapshot is a Sampler's table in flat arrays.
type Snapshot struct {
	sizes   []int32 // [infoset, 4]: its player, and the lengths of its actions, key and name
	text    []byte  // each one's key and name
	actions []int32
	numbers []float64 // each one's regrets and sums
}

// Arrays binds the snapshot to a checkpoint.
func (s *Snapshot) Arrays() checkpoint.Arrays {
	return checkpoint.Arrays{
		"sizes": checkpoint.Of(&s.sizes), "text": checkpoint.Of(&s.text),
		"actions": checkpoint.Of(&s.actions), "numbers": checkpoint.Of(&s.numbers),
	}
}

// Snapshot copies the table.
func (s *Sampler) Snapshot() *Snapshot {
	out := new(Snapshot)
	for k := range s.central {
		t := &s.central[k]
		out.actions, out.numbers = append(out.actions, t.actions...), append(out.numbers, t.numbers...)
		for id, e := range t.entries {
			key, name := t.keys.Key(id), t.name(id)
			out.sizes = append(out.sizes, e.player, e.count, int32(len(key)), int32(len(name)))
			out.text = append(append(out.text, key...), name...)
		}
	}
	return out
}

// Restore fills a new Sampler.
func (s *Sampler) Restore(progress Progress, from Snapshot) error {
	damaged := errors.New("its table does not fit the game")
	s.Progress = progress
	if bounds := len(s.Bounds.Low); s.Iterations < 0 || s.Nodes < 0 || bounds != len(s.Bounds.High) || bounds != 0 && bounds != s.info.Players {
		return damaged
	}
	for ; len(from.sizes) >= 4; from.sizes = from.sizes[4:] {
		player, count, keyEnd := int(from.sizes[0]), int(from.sizes[1]), int(from.sizes[2])
		nameEnd := keyEnd + int(from.sizes[3])
		if min(player, count-1, keyEnd, nameEnd-keyEnd) < 0 || player >= s.info.Players ||
			nameEnd > len(from.text) || count > len(from.actions) || centralFields*count > len(from.numbers) {
			return damaged
		}
		t := &s.central[shardOf(from.text[:keyEnd])]
		if _, added := t.keys.Add(player, from.text[:keyEnd]); !added {
			return damaged
		}
		e := t.push(player, from.actions[:count], from.text[keyEnd:nameEnd], centralFields)
		copy(t.numbers[centralFields*int(e.first):], from.numbers)
		from.text, from.actions, from.numbers = from.text[nameEnd:], from.actions[count:], from.numbers[centralFields*count:]
	}
	return nil
}
