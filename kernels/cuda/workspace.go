package cuda

import (
	"context"
	"errors"
	"time"

	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

// Networks, forests and hold'em keep their kernels and memory from one call to the next.

// loadAll sets each kernel's function.
func (d *Device) loadAll(functions map[string]*driver.Function) error {
	for name, function := range functions {
		k, err := d.load(name)
		if err != nil {
			return err
		}
		*function = k.function
	}
	return nil
}

// streamed is like zeroed, but takes the device's turn itself, and gives the buffer a stream.
func (d *Device) streamed(bytes, hostBytes int, functions map[string]*driver.Function) (b *buffer, err error) {
	err = d.exclusively(context.Background(), func() (err error) {
		if err := d.loadAll(functions); err != nil {
			return err
		}
		defer d.addSetup(time.Now())
		if b, err = d.zeroed(bytes, hostBytes); err == nil {
			b.stream, err = d.context.NewStream()
		}
		return d.settle(err)
	})
	if err != nil && b != nil {
		_ = b.Free() // the first error is the one to tell
	}
	return b, err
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

// renewed frees a buffer, which may be nil, and returns another.
func (d *Device) renewed(old *buffer, bytes, hostBytes int) (*buffer, error) {
	defer d.addSetup(time.Now())
	if old != nil && d.hold(old, false) {
		if err := old.release(); err != nil {
			return nil, err
		}
	}
	return d.zeroed(bytes, hostBytes)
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
