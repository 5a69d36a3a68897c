package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// Module is PTX that has been compiled for a context's device.
type Module struct {
	driver *Driver
	handle uintptr
}

// LoadModule compiles PTX text. If that fails, the error holds the compiler's log.
func (c *Context) LoadModule(ptx []byte) (Module, error) {
	image := slices.Concat(ptx, []byte{0})
	log := make([]byte, 16<<10)
	options := [...]int32{jitErrorLog, jitErrorLogBytes}
	// The driver wants an array of void*, with the size stored in a pointer's place.
	values := struct {
		log   *byte
		bytes uintptr
	}{&log[0], uintptr(len(log))}

	var handle uintptr
	err := c.driver.call(cuModuleLoadDataEx, uintptr(unsafe.Pointer(&handle)), uintptr(unsafe.Pointer(&image[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if err != nil {
		if failure, ok := errors.AsType[*Error](err); ok && log[0] != 0 {
			failure.Detail += ": " + strings.TrimSpace(beforeNUL(log))
		}
		return Module{}, err
	}
	return Module{c.driver, handle}, nil
}

// Unload frees the module and its functions.
func (m Module) Unload() error { return m.driver.call(cuModuleUnload, m.handle) }

// Function is a kernel in a module.
type Function struct {
	driver *Driver
	handle uintptr
}

// Function finds a kernel by its name in the PTX.
func (m Module) Function(name string) (Function, error) {
	text := append([]byte(name), 0)
	var handle uintptr
	err := m.driver.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&handle)), m.handle, uintptr(unsafe.Pointer(&text[0])))
	if err != nil {
		return Function{}, fmt.Errorf("kernel %s: %w", name, err)
	}
	return Function{m.driver, handle}, nil
}

// AllowShared sets the most dynamic shared memory that a launch may ask for, which is 48 KB at
// first and at most [Properties.MaxShared]. It can lower the limit too, and does so for all streams.
func (f Function) AllowShared(bytes int) error {
	if !fitsInt32(bytes) {
		return invalid(cuFuncSetAttribute, "%d bytes of shared memory", bytes)
	}
	return f.driver.call(cuFuncSetAttribute, f.handle, funcMaxDynamicShared, uintptr(bytes))
}

// Attributes is what the compiler made of a kernel.
type Attributes struct {
	Registers  int // for each thread
	LocalBytes int // for each thread: spills, and arrays that did not become registers
	MaxThreads int // in a block
}

// Attributes returns the kernel's use of resources.
func (f Function) Attributes() (Attributes, error) {
	var a Attributes
	err := f.driver.attributes(cuFuncGetAttribute, f.handle, map[uintptr]*int{
		funcRegisters:  &a.Registers,
		funcLocalBytes: &a.LocalBytes,
		funcMaxThreads: &a.MaxThreads,
	})
	return a, err
}

// BlocksPerSM returns how many such blocks fit on one multiprocessor at once, which may be none.
// Call AllowShared first.
func (f Function) BlocksPerSM(threads, sharedBytes int) (int, error) {
	if !fitsInt32(threads, sharedBytes) {
		return 0, invalid(cuOccupancy, "%d threads with %d bytes of shared memory", threads, sharedBytes)
	}
	var blocks int32
	err := f.driver.call(cuOccupancy, uintptr(unsafe.Pointer(&blocks)), f.handle, uintptr(threads), uintptr(sharedBytes))
	return int(blocks), err
}
