package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fieldSweeper returns a function that emits body for each vector of a field of a record, with a
// load that reads nothing past the field's end.
func (v vectors) fieldSweeper(width string) func(body func(j reg.GPVirtual, load func(Mem) vector)) {
	whole, rest := word(width), word(width)
	DECQ(whole)
	ANDQ(I32(-v.lanes()), whole)
	SUBQ(whole, rest)
	inside := v.firstLanes(rest)
	return func(body func(j reg.GPVirtual, load func(Mem) vector)) {
		j := GP64()
		XORL(j.As32(), j.As32())
		v.drain(copyOf(whole), v.lanes(), func() {
			body(j, func(src Mem) vector { return v.load(src) })
			advance(v.bytes(), j)
		})
		body(j, func(src Mem) vector { return v.loadWhere(inside, src) })
	}
}

// recordAt is the address of a record, so many rows on.
func recordAt(records, starts reg.Register, ahead int) reg.GPVirtual {
	record := copyOf(at(starts, 8*ahead))
	LEAQ(indexed(records, record, 4), record)
	return record
}

func gatherRecords(v vectors) {
	v.function("gather", "func(dst, records *T, starts *int, rows, cols, stride, width int)")
	dst, records, starts, stride := word("dst"), word("records"), word("starts"), times("stride", 4)
	along, bytes := v.fieldSweeper("cols"), times("width", 4)
	v.repeat(argument("rows"), 1, func() {
		later := recordAt(records, starts, gemm.integer("Ahead"))
		v.sweep(bytes, 64, func(j reg.GPVirtual) { PREFETCHT0(indexed(later, j, 1)) })
		PREFETCHT0(indexed(later, bytes, 1).Offset(-1))
		record := recordAt(records, starts, 0)
		along(func(j reg.GPVirtual, load func(Mem) vector) { v.store(indexed(dst, j, 1), load(indexed(record, j, 1))) })
		ADDQ(stride, dst)
		advance(8, starts)
	})
	done()
}

func squaredErrors(v vectors) {
	v.function("squaredError", "func(deltas, scores, outputs, labels *T, starts *int, rows, actions, stride int)")
	deltas, scores, outputs, labels, starts := word("deltas"), word("scores"), word("outputs"), word("labels"), word("starts")
	along, field, stride, zero := v.fieldSweeper("actions"), times("actions", 4), times("stride", 4), v.zero()
	v.repeat(argument("rows"), 1, func() {
		targets, legal := recordAt(labels, starts, 0), GP64()
		LEAQ(indexed(targets, field, 1), legal)
		weight, loss := v.splat(indexed(legal, field, 1)), v.zero()
		twice := v.add(weight, weight)
		along(func(j reg.GPVirtual, load func(Mem) vector) {
			miss := v.sub(v.load(indexed(outputs, j, 1)), load(indexed(targets, j, 1)))
			allowed, delta := v.greater(load(indexed(legal, j, 1)), zero), v.mul(twice, miss)
			v.keep(miss, allowed)
			v.keep(delta, allowed) // even a weight of NaN must not reach the padding
			v.addProduct(loss, miss, miss)
			v.store(indexed(deltas, j, 1), delta)
		})
		v.storeFirst(at(scores, 0), v.mul(weight, v.reduce(loss, v.addTo)))
		v.storeFirst(at(scores, 4), weight)
		ADDQ(stride, deltas)
		ADDQ(stride, outputs)
		advance(4*gemm.integer("NarrowStride"), scores)
		advance(8, starts)
	})
	done()
}
