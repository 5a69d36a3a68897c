package driver

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// The causes that callers tell apart, with [errors.Is].
var (
	ErrNoDriver    = errors.New("no CUDA driver")
	ErrOldDriver   = errors.New("the CUDA driver is too old")
	ErrNoDevice    = errors.New("no CUDA device")
	ErrOutOfMemory = errors.New("out of CUDA memory")
	ErrClosed      = errors.New("the CUDA context is closed")
)

// Values of CUresult.
const (
	codeInvalidValue          = 1
	codeOutOfMemory           = 2
	codeStubLibrary           = 34
	codeNoDevice              = 100
	codeInvalidDevice         = 101
	codeUnsupportedPTXVersion = 222
)

// Error is a driver call that failed. A kernel's failure surfaces in a later call, usually
// [Stream.Sync], and then in every call until all users of the device have closed their context.
type Error struct {
	Call   string // such as "cuMemAlloc"
	Code   int    // the CUresult
	Name   string // such as "CUDA_ERROR_OUT_OF_MEMORY"
	Detail string // the driver's description, then any compiler log
}

// Error gives the cause if it is a known one, the call, and what the driver said.
func (e *Error) Error() string {
	text := e.Call + ": " + e.Name
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	if cause := e.Unwrap(); cause != nil {
		return cause.Error() + ": " + text
	}
	return text
}

// Unwrap returns the sentinel error that the code stands for, if any.
func (e *Error) Unwrap() error {
	switch e.Code {
	case codeOutOfMemory:
		return ErrOutOfMemory
	case codeStubLibrary:
		return ErrNoDriver
	case codeNoDevice, codeInvalidDevice:
		return ErrNoDevice
	case codeUnsupportedPTXVersion:
		return ErrOldDriver
	}
	return nil
}

func (d *Driver) failure(e entry, code int) error {
	name := d.errorText(cuGetErrorName, code)
	if name == "" {
		name = fmt.Sprintf("CUDA error %d", code)
	}
	return &Error{Call: callName(e), Code: code, Name: name, Detail: d.errorText(cuGetErrorString, code)}
}

// invalid is the error for an argument that cannot even be passed to the driver.
func invalid(e entry, format string, args ...any) error {
	return &Error{Call: callName(e), Code: codeInvalidValue, Name: "CUDA_ERROR_INVALID_VALUE", Detail: fmt.Sprintf(format, args...)}
}

func callName(e entry) string { return strings.TrimSuffix(symbols[e], "_v2") }

// errorText returns the driver's name or description of a code, or "" if it has none.
func (d *Driver) errorText(e entry, code int) string {
	var text *byte
	if invoke(d.entries[e], uintptr(code), uintptr(unsafe.Pointer(&text))) != 0 || text == nil {
		return ""
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
