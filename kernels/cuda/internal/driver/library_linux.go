//go:build !nocuda && !android && (amd64 || arm64)

package driver

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// The bare name leaves the search to the dynamic loader, so LD_LIBRARY_PATH applies.
const libraryName = "libcuda.so.1"

func openLibrary(name string) (lookup func(string) (uintptr, error), err error) {
	library, err := onOneThread(func() (uintptr, error) { return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL) })
	if err != nil {
		return nil, err
	}
	return func(symbol string) (uintptr, error) {
		return onOneThread(func() (uintptr, error) { return purego.Dlsym(library, symbol) })
	}, nil
}

// onOneThread keeps the loader's message, which purego fetches in a second call, and which belongs to the thread.
func onOneThread(call func() (uintptr, error)) (uintptr, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return call()
}

// invoke returns a CUresult, which fills only the low half of its register.
//
//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) int {
	result, _, _ := purego.SyscallN(function, args...)
	return int(int32(result))
}
