package driver

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"
)

// Context is a hold on a device's primary context, which all its holders in the process share.
// It is safe for concurrent use. Every method but Do and Close must be called inside Do.
type Context struct {
	driver *Driver
	device uintptr
	handle uintptr

	mu     sync.Mutex
	active int // calls of Do in progress
	closed bool
}

// Open retains a device's primary context. It fails with [ErrNoDevice] if there is no such device.
func (d *Driver) Open(ordinal int) (*Context, error) {
	device, err := d.device(ordinal)
	if err != nil {
		return nil, err
	}
	c := &Context{driver: d, device: device}
	if err := d.call(cuDevicePrimaryCtxRetain, uintptr(unsafe.Pointer(&c.handle)), device); err != nil {
		return nil, err
	}
	return c, nil
}

// Close gives up the hold, as soon as no call of Do is in progress. When the last holder does so,
// the driver frees all that the context owns, pinned memory included. Streams with copies in flight
// must be destroyed first. Closing twice does nothing.
func (c *Context) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	return c.releaseIfUnused()
}

// Do runs f with the context current, and then restores the thread's earlier one. The driver keeps
// that per OS thread, so a goroutine that f starts needs its own Do. Calls may nest.
func (c *Context) Do(f func() error) (err error) {
	if !c.enter() {
		return ErrClosed
	}
	defer func() { err = also(err, c.leave()) }()

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.driver.call(cuCtxPushCurrent, c.handle); err != nil {
		return err
	}
	defer func() {
		var popped uintptr
		err = also(err, c.driver.call(cuCtxPopCurrent, uintptr(unsafe.Pointer(&popped))))
	}()
	return f()
}

func (c *Context) enter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.active++
	}
	return !c.closed
}

func (c *Context) leave() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active--
	return c.releaseIfUnused()
}

func (c *Context) releaseIfUnused() error {
	if !c.closed || c.active > 0 {
		return nil
	}
	return c.driver.call(cuDevicePrimaryCtxRelease, c.device)
}

// also joins two errors, and leaves a single one as it is so that == still recognises it.
func also(first, second error) error {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return errors.Join(first, second)
}
