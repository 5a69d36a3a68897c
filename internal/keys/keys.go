// Package keys numbers byte strings in the order that they are first seen.
//
// It does the job of a map[string]int32 where that is the inner loop: a key of up to seven bytes
// is found with one multiplication and one cache line, and nothing in it holds a pointer.
package keys

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// A Table's zero value is empty. Calls of Find and Key may run at once.
type Table struct {
	slots []slot // open addressing, at most half full
	shift uint   // takes a hash to a slot
	ends  []int  // [id]: of each key in text
	text  []byte
}

type slot struct {
	code uint64 // 0 if the slot is free
	id   int32
	tag  int32
}

// BytesEach is about what a short key takes, just after the table has grown.
const BytesEach = 80

const longest = 7 // of a key that is its own code

var seed = maphash.MakeSeed()

// codeOf is a short key itself, under its length, and else a hash with the top bit set.
func codeOf(key []byte) uint64 {
	n := uint(len(key))
	if n > longest {
		return maphash.Bytes(seed, key) | 1<<63
	}
	var code uint64
	if cap(key) >= 8 {
		code = binary.LittleEndian.Uint64(key[:8]) & (1<<(8*n) - 1)
	} else {
		for i, b := range key {
			code |= uint64(b) << (8 * i)
		}
	}
	return code | uint64(n+1)<<56
}

// probe returns the slot that holds a key, or the free one that would.
func (t *Table) probe(tag int, key []byte, code uint64) *slot {
	i := t.home(code, int32(tag))
	for {
		s := &t.slots[i]
		if s.code == 0 || s.code == code && s.tag == int32(tag) && (len(key) <= longest || bytes.Equal(t.Key(int(s.id)), key)) {
			return s
		}
		i = (i + 1) & (len(t.slots) - 1)
	}
}

func (t *Table) home(code uint64, tag int32) int {
	high, low := bits.Mul64(code^uint64(tag)<<60^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return int((high ^ low) >> (t.shift & 63))
}

// Len is the number of keys.
func (t *Table) Len() int { return len(t.ends) }

// Find returns the id of a key, or -1. Equal keys with different tags are different.
func (t *Table) Find(tag int, key []byte) int {
	if len(t.slots) > 0 {
		if s := t.probe(tag, key, codeOf(key)); s.code != 0 {
			return int(s.id)
		}
	}
	return -1
}

// Add is like Find, but gives a new key the next id.
func (t *Table) Add(tag int, key []byte) (id int, added bool) {
	if 2*len(t.ends) >= len(t.slots) {
		t.grow()
	}
	code := codeOf(key)
	s := t.probe(tag, key, code)
	if s.code != 0 {
		return int(s.id), false
	}
	*s = slot{code, int32(len(t.ends)), int32(tag)}
	t.text = append(t.text, key...)
	t.ends = append(t.ends, len(t.text))
	return int(s.id), true
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]slot, max(64, 2*len(old)))
	t.shift = uint(bits.LeadingZeros64(uint64(len(t.slots) - 1)))
	for _, s := range old {
		if s.code == 0 {
			continue
		}
		i := t.home(s.code, s.tag)
		for t.slots[i].code != 0 {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = s
	}
}

// Key returns a view of the key with an id.
func (t *Table) Key(id int) []byte {
	if id == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[id-1]:t.ends[id]]
}

// Reset empties the table, and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.ends, t.text = t.ends[:0], t.text[:0]
}
