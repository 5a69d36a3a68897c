package simd

import (
	"math"
	"unsafe"
)

// LineGroup is how many lines Highest takes at a time.
const LineGroup = 8

// Lines are straight lines, as Highest reads them. One that is not in use has an intercept of −∞.
type Lines struct{ Intercepts, Slopes [LineGroup]float32 }

func highest(lines *float32, count int, x float32) (slot int) {
	groups, best := unsafe.Slice((*Lines)(unsafe.Pointer(lines)), (count+LineGroup-1)/LineGroup), float32(math.Inf(-1))
	for i := range uint(count) {
		group := &groups[i/LineGroup]
		if height := group.Intercepts[i%LineGroup] + float32(x*group.Slopes[i%LineGroup]); height > best {
			slot, best = int(i), height
		}
	}
	return slot
}
