package cpu

import (
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/forest"
)

// NewForest implements kernels.SearchDevice. The forest works on its caller's thread.
func (d *Device) NewForest(plan kernels.ForestPlan) (kernels.Forest, error) {
	return forest.New(plan, d.set), nil
}
