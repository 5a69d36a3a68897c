package mcts

import (
	"fmt"
	"hash/maphash"
	"unsafe"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/kernels"
)

// A Network is an Evaluator over a function such as nn.Model's Evaluate. The function reads
// features [leaf, Info.Features], from [game.Encoder], and writes logits [leaf, Info.Actions] and
// values [leaf] for the player to move. Values are clipped to [-1, 1]; there is no tanh.
//
// A row's outputs must depend on its features alone during a call of Search, because those of
// features that come again are remembered.
type Network func(features, logits, values []float32) error

// Evaluate implements Evaluator.
func (f Network) Evaluate(b *Batch) error {
	m, info := &b.memo, &b.movers[0].Info
	m.prepare(cap(b.States), len(b.States), info)
	for k, s := range b.States {
		encoder, ok := s.(game.Encoder)
		if !ok || info.Features == 0 {
			return fmt.Errorf("a network needs features, and %s has none: see game.Encoder", info.Name)
		}
		encoder.Encode(b.Players[k], row(m.features, k, info.Features))
	}
	m.hash(info.Features)
	for k := range b.States {
		slot := m.find(k, info.Features)
		if m.rows[k] = m.entries[slot].row; m.rows[k] == answered {
			copy(row(b.Logits, k, info.Actions), row(m.kept, slot, info.Actions))
			b.Values[k] = m.entries[slot].value
		}
	}
	count := len(m.asked)
	if count == 0 {
		return nil
	}
	if err := f(m.features[:count*info.Features], m.logits[:count*info.Actions], m.values[:count]); err != nil {
		return err
	}
	for i, slot := range m.asked {
		m.values[i] = min(max(m.values[i], -1), 1)
		if e := &m.entries[slot]; e.row == int32(i) { // unless a later row has taken its place
			e.row, e.value = answered, m.values[i]
			copy(row(m.kept, slot, info.Actions), row(m.logits, i, info.Actions))
		}
	}
	for k, i := range m.rows {
		if i != answered {
			copy(row(b.Logits, k, info.Actions), row(m.logits, int(i), info.Actions))
			b.Values[k] = m.values[i]
		}
	}
	return nil
}

// A memo remembers a network's outputs by 128 bits of hash of its inputs. Different orders of moves
// often lead to one position, and so do the games of a batch.
type memo struct {
	slots   int // a power of two, or 0 for one
	seeds   [2]maphash.Seed
	entries []entry   // [slot]
	kept    []float32 // [slot, action]: logits

	// The rows that the network is asked for in one batch.
	features, logits, values []float32
	asked                    []int       // [row]: its slot
	rows                     []int32     // [leaf]: its row, or answered
	hashes                   [][2]uint64 // [leaf]
}

type entry struct {
	hash  [2]uint64
	row   int32 // that will bring the outputs, or answered
	value float32
}

const answered = -1

func slotBytes(actions int) int { return int(unsafe.Sizeof(entry{})) + 4*actions }

// forget costs nothing: under new seeds no hash matches.
func (m *memo) forget() { m.seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()} }

func (m *memo) prepare(most, leaves int, info *game.Info) {
	slots := max(1, m.slots)
	m.entries, m.kept = kernels.Resized(m.entries, slots), kernels.Resized(m.kept, slots*info.Actions)
	m.features, m.logits = kernels.Resized(m.features, most*info.Features), kernels.Resized(m.logits, most*info.Actions)
	m.values, m.asked, m.rows = kernels.Resized(m.values, most), kernels.Resized(m.asked, most)[:0], kernels.Resized(m.rows, most)[:leaves]
	m.hashes = kernels.Resized(m.hashes, most)
	clear(m.features[:leaves*info.Features])
}

// hash is a pass of its own, so that the next one's misses of the cache overlap.
func (m *memo) hash(width int) {
	for k := range m.rows {
		data := kernels.Bytes(row(m.features, k, width))
		m.hashes[k] = [2]uint64{maphash.Bytes(m.seeds[0], data), maphash.Bytes(m.seeds[1], data)}
	}
}

// find returns the slot of a leaf, and makes its features the next row if they are new.
func (m *memo) find(leaf, width int) (slot int) {
	hash := m.hashes[leaf]
	slot = int(hash[0] & uint64(len(m.entries)-1))
	if m.entries[slot].hash != hash {
		copy(row(m.features, len(m.asked), width), row(m.features, leaf, width))
		m.entries[slot], m.asked = entry{hash: hash, row: int32(len(m.asked))}, append(m.asked, slot)
	}
	return slot
}
