package driver

import "unsafe"

// Ptr is an address in device memory. It has the layout of a pointer in a kernel's argument.
type Ptr uint64

// Add returns the address that lies the given number of bytes further on.
func (p Ptr) Add(bytes int) Ptr { return p + Ptr(bytes) }

// MemInfo returns how much device memory is free, and how much there is.
func (c *Context) MemInfo() (free, total int, err error) {
	err = c.driver.call(cuMemGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, total, err
}

// Alloc returns uninitialised device memory, aligned to 256 bytes. For no bytes it returns 0.
func (c *Context) Alloc(bytes int) (Ptr, error) {
	if bytes < 0 {
		return 0, invalid(cuMemAlloc, "%d bytes", bytes)
	}
	if bytes == 0 {
		return 0, nil
	}
	var p Ptr
	if err := c.driver.call(cuMemAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes)); err != nil {
		return 0, err
	}
	return p, nil
}

// Free frees what Alloc returned. It may wait for every stream.
func (c *Context) Free(p Ptr) error {
	if p == 0 {
		return nil
	}
	return c.driver.call(cuMemFree, uintptr(p))
}

// AllocHost returns uninitialised host memory that is pinned for every device, so that copies can
// overlap with kernels. It is outside Go's heap and lasts until FreeHost or the end of the context.
func (c *Context) AllocHost(bytes int) ([]byte, error) {
	if bytes < 0 {
		return nil, invalid(cuMemHostAlloc, "%d bytes", bytes)
	}
	if bytes == 0 {
		return nil, nil
	}
	var p *byte
	if err := c.driver.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes), hostAllocPortable); err != nil {
		return nil, err
	}
	return unsafe.Slice(p, bytes), nil
}

// FreeHost frees a slice that starts where one from AllocHost did. It may wait for every stream.
func (c *Context) FreeHost(b []byte) error {
	if cap(b) == 0 {
		return nil
	}
	return c.driver.call(cuMemFreeHost, uintptr(unsafe.Pointer(unsafe.SliceData(b))))
}
