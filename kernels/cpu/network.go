package cpu

import (
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/gemm"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/neural"
)

// NewNetwork implements kernels.NetworkDevice.
func (d *Device) NewNetwork(plan *kernels.Plan) (kernels.Network, error) {
	return neural.New(plan, gemm.For(d.set.Name), d.threads), nil
}

// NewSamples implements kernels.NetworkDevice.
func (d *Device) NewSamples(capacity, width int) (kernels.Samples, error) {
	return neural.NewSamples(capacity, width), nil
}

// NetworkBytes implements kernels.NetworkDevice.
func (d *Device) NetworkBytes(plan *kernels.Plan, rows int) int {
	return neural.Bytes(plan, rows, d.threads)
}
