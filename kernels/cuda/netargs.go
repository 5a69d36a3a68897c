package cuda

import (
	"context"
	"errors"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

// The sizes in src/nn.cuh and src/nn_product.cu.
const (
	netThreads    = 256
	productSide   = 64
	productShared = 4 * 4 * 16 * (productSide + 4)
)

// A netSlot is a matrix on the device.
type netSlot struct {
	cells         driver.Ptr
	width, stride int32
}

// netProgress is how far a lesson has got.
type netProgress struct {
	begun  int32 // steps
	failed int32 // one more than the first step that was not finite, or 0
	losses [kernels.MostUpdates]float32
}

// netArguments is the parameter of every kernel of networks. NetArgs in src/nn.cuh mirrors it.
type netArguments struct {
	in, out, add, with, scale netSlot // of a kernels.Op
	samples                   netSlot

	w, b          driver.Ptr // of an Op: in the parameters or, where it writes them, the first partial
	partials      driver.Ptr // [shards, pitch]: each shard's gradient
	first, second driver.Ptr // the moments
	gradient      driver.Ptr
	squares       driver.Ptr // [netThreads]
	picks         driver.Ptr // [rows] int32: the sample in each row
	list          driver.Ptr // of a kernels.Lesson, or 0
	updates       driver.Ptr
	progress      driver.Ptr

	rows, count, shardRows, shards, pitch, parameters int32
	inputs, outputs, relu, crossEntropy               int32
	valueWeight, clip, beta1, beta2                   float32
}

// A netLaunch is a kernel, ready to queue.
type netLaunch struct {
	name           string
	blocks, shared int
	args           netArguments
}

// warpEach launches a kernel in which a warp takes each row.
func warpEach(name string, args netArguments) netLaunch {
	return netLaunch{name, divideUp(int(args.rows), netThreads/32), 0, args}
}

// queueNet puts a launch on the control stream, which is idle while a network has the device.
func (d *Device) queueNet(l *netLaunch) error {
	k, err := d.load(l.name)
	if err != nil {
		return err
	}
	return d.control.Launch(k.function, driver.Grid{Blocks: l.blocks, Threads: netThreads, Shared: l.shared}, unsafe.Pointer(&l.args))
}

// zeroed returns zeros on the device, and pinned zeros on the host, which the device holds.
func (d *Device) zeroed(bytes, hostBytes int) (_ *buffer, err error) {
	b := &buffer{device: d, size: bytes}
	if b.ptr, err = d.context.Alloc(bytes); err == nil {
		b.host, err = d.context.AllocHost(hostBytes)
	}
	if err == nil {
		clear(b.host)
		err = d.control.Zero(b.ptr, bytes)
	}
	if err != nil {
		return nil, errors.Join(err, b.release())
	}
	d.hold(b, true)
	return b, nil
}

// using runs f exclusively if the device still holds b, and waits for what it queues.
func (d *Device) using(ctx context.Context, b *buffer, f func() error) error {
	return d.exclusively(ctx, func() error {
		if !d.holds(b) {
			return errNotHeld
		}
		return d.settle(f())
	})
}

// settle waits even after a failure, so that nothing is left that still uses the caller's memory.
func (d *Device) settle(err error) error {
	if synced := d.control.Sync(); err == nil {
		return synced
	}
	return err
}
