package hands

import (
	"unsafe"

	"github.com/matrixgame/matrixgame/game/poker"
)

// lanes is the width of the portable set, which shares the work on a hand's indices among them.
const lanes = 8

type vector = [lanes]float32

func portable() *Set {
	return &Set{lanes, Locked(false, nil), Locked(true, nil), Best(nil), stack, sweep, addShown, addFolded, unstack, spread}
}

func rowAt(base *float32, offset int32, width int) []float32 {
	return unsafe.Slice((*float32)(unsafe.Add(unsafe.Pointer(base), offset)), width)
}

// vectorAt takes a position times Unit.
func vectorAt(stack *float32, position uint16) *vector {
	return (*vector)(unsafe.Add(unsafe.Pointer(stack), int(position)*(4*lanes/Unit)))
}

func vectors(stack *float32, count int) []vector {
	return unsafe.Slice((*vector)(unsafe.Pointer(stack)), count)
}

func stack(stack, base *float32, rows *int32, weights *float32, width int) {
	to := vectors(stack, width)
	for lane, offset := range (*[lanes]int32)(unsafe.Pointer(rows)) {
		row := rowAt(base, offset, width)
		for h, weight := range unsafe.Slice(weights, width) {
			to[h][lane] = weight * row[h]
		}
	}
}

func sweep(won, reach, tally *float32, own, other *Holding, ties *[2]uint16, groups int, stakes *Stakes) {
	var total vector
	cards := vectors(tally, Tallies)
	clear(cards)
	mine, theirs := 0, 0
	for _, group := range unsafe.Slice(ties, groups) {
		hands, others := unsafe.Slice(own, mine+int(group[0]))[mine:], unsafe.Slice(other, theirs+int(group[1]))[theirs:]
		out, in := vectors(won, mine+len(hands))[mine:], vectors(reach, theirs+len(others))[theirs:]
		for k, h := range hands {
			y, high, low := &out[k], vectorAt(tally, h[High]), vectorAt(tally, h[Low])
			for lane := range y {
				y[lane] = total[lane] - high[lane] - low[lane]
			}
		}
		for k, h := range others {
			high, low := vectorAt(tally, h[High]), vectorAt(tally, h[Low])
			for lane, x := range &in[k] {
				total[lane] += x
				high[lane] += x
				low[lane] += x
			}
		}
		for k, h := range hands {
			y, high, low, same := &out[k], vectorAt(tally, h[High]), vectorAt(tally, h[Low]), vectorAt(reach, h[Same])
			for lane := range y {
				y[lane] = stakes[OfShown][lane]*(total[lane]-high[lane]-low[lane]+y[lane]) + stakes[OfSame][lane]*same[lane]
			}
		}
		mine, theirs = mine+len(hands), theirs+len(others)
	}
	for c := range poker.Cards {
		for lane, held := range cards[c] {
			cards[c][lane] = stakes[OfAll][lane] * (total[lane]/2 - held)
		}
	}
}

func addShown(base *float32, rows *int32, count int, won *float32, own *Holding, width int, tally *float32, _ *Stakes) {
	in := vectors(won, width)
	for lane, offset := range unsafe.Slice(rows, min(count, lanes)) {
		row := rowAt(base, offset, width)
		for k, h := range unsafe.Slice(own, width) {
			row[k] += vectorAt(tally, h[High])[lane] + vectorAt(tally, h[Low])[lane] + in[k][lane]
		}
	}
}

func addFolded(base *float32, rows *int32, count int, reach *float32, own *Holding, width int, tally *float32, stakes *Stakes) {
	for lane, offset := range unsafe.Slice(rows, min(count, lanes)) {
		row, same := rowAt(base, offset, width), stakes[OfSame][lane]
		for k, h := range unsafe.Slice(own, width) {
			row[k] += vectorAt(tally, h[High])[lane] + vectorAt(tally, h[Low])[lane] + same*vectorAt(reach, h[Same])[lane]
		}
	}
}

func unstack(base *float32, rows *int32, count int, stack *float32, own *Holding, width int) {
	for lane, offset := range unsafe.Slice(rows, min(count, lanes)) {
		row := rowAt(base, offset, width)
		for k, h := range unsafe.Slice(own, width) {
			row[k] = vectorAt(stack, h[Parent])[lane]
		}
	}
}

func spread(parents, stack *float32, own *Holding, count int, scale float32) {
	in := vectors(stack, count)
	for k, h := range unsafe.Slice(own, count) {
		to := vectorAt(parents, h[Parent])
		for lane, x := range &in[k] {
			to[lane] += scale * x
		}
	}
}
