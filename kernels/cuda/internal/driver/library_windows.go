//go:build !nocuda && (amd64 || arm64)

package driver

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

const libraryName = "nvcuda.dll"

func openLibrary(name string) (lookup func(string) (uintptr, error), err error) {
	// The driver installs it in System32. A wider search would load a file from the working folder.
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return func(symbol string) (uintptr, error) { return windows.GetProcAddress(library, symbol) }, nil
}

// invoke returns a CUresult, which fills only the low half of its register.
//
//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) int {
	result, _, _ := syscall.SyscallN(function, args...)
	return int(int32(result))
}
