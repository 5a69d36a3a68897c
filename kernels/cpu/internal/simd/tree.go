package simd

import (
	"math"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
)

// A Goal is what a pass up a tree does.
type Goal = int

// The goals.
const (
	Update Goal = iota // as Expect, and then a step that leaves σ not yet normalised
	Expect             // a value is σ·u
	Best               // a value is the greatest u
)

// TreeRoutines sweep some slices of a kernels.TreeLayout of the given Width, for so many Variants
// at once. One of the two is 1. Each cell has an element for each variant.
//
// An index, of a cell or into the table, counts units of eight bytes. An entry has one index into
// the table, of a whole row of coefficients, and then its cells. Rows, counts, entries, parents and
// values begin at the first of the slices, and the other arrays at row 0.
type TreeRoutines[T kernels.Float] struct {
	Width, Variants int

	// Rise goes through the slices in order. Counts has the number of entries of each row.
	Rise func(rows *int32, slices int, counts *uint8, entries *int32, factors int,
		table, cells, values, policy, regret *T, step *[4]T, goal Goal)

	// Fall goes through the slices in reverse. It normalises weights into policy, which may be
	// the same array, adds weight·x to sum, and then renews x. Least is kernels.LeastTotal.
	Fall func(rows *int32, slices int, parents *int32, cells, weights, policy, sum *T, weight, least T)
}

func element[T any](array *T, i int32) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(array), uintptr(i)*unsafe.Sizeof(*array)))
}

func rise(rows *int32, slices int, counts *uint8, entries *int32, factors int,
	table, cells, values, policy, regret *float64, step *[4]float64, goal Goal,
) {
	firsts, results := unsafe.Slice(rows, slices+1), unsafe.Slice(values, slices)
	lengths, next := unsafe.Slice(counts, firsts[slices]-firsts[0]), 0
	for k := range results {
		shares := unsafe.Slice(element(policy, firsts[k]), firsts[k+1]-firsts[k])
		value, best := 0.0, math.Inf(-1)
		for a, share := range shares {
			u := 0.0
			row := unsafe.Slice(entries, next+int(lengths[a])*(1+factors))
			for ; next < len(row); next += 1 + factors {
				term := *element(table, row[next])
				for _, cell := range row[next+1:][:factors] {
					term *= *element(cells, cell)
				}
				u += term
			}
			if value += share * u; goal == Update {
				shares[a] = u
			} else if u > best {
				best = u
			}
		}
		results[k], lengths = value, lengths[len(shares):]
		if goal == Best {
			results[k] = best
		}
		for a := 0; a < len(shares) && goal == Update; a++ {
			shares[a] = regretStep(element(regret, firsts[k]+int32(a)), shares[a]-value, 0, (*kernels.Step)(unsafe.Pointer(step)))
		}
	}
}

func fall(rows *int32, slices int, parents *int32, cells, weights, policy, sum *float64, weight, least float64) {
	firsts := unsafe.Slice(rows, slices+1)
	for k := slices - 1; k >= 0; k-- {
		total, extra, parent := 0.0, 0.0, *element(cells, *element(parents, int32(k)))
		for row := firsts[k]; row < firsts[k+1]; row++ {
			total += *element(weights, row)
		}
		if !(total > least) {
			total, extra = float64(firsts[k+1]-firsts[k]), 1
		}
		inverse := 1 / total
		for row := firsts[k]; row < firsts[k+1]; row++ {
			share, x := (*element(weights, row)+extra)*inverse, element(cells, row)
			*element(sum, row) += weight * *x
			*element(policy, row), *x = share, share*parent
		}
	}
}
