package tree

import (
	"reflect"
	"slices"
)

// Same is reflect.DeepEqual, but quick enough for large trees of one variant.
func Same(a, b *Tree) bool {
	return a.Size == b.Size && slices.Equal(a.Infosets, b.Infosets) && slices.Equal(a.Actions, b.Actions) && slices.Equal(a.firstSeen, b.firstSeen) &&
		slices.Equal(a.Leaves, b.Leaves) && slices.Equal(a.Classes, b.Classes) &&
		slices.Equal(a.Variants[0].Outcomes, b.Variants[0].Outcomes) && reflect.DeepEqual(a.Variants[0].Bounds, b.Variants[0].Bounds)
}
