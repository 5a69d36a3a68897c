//go:build !nocuda && !android && (amd64 || arm64)

package driver

import "github.com/ebitengine/purego"

// The bare name leaves the search to the dynamic loader, so LD_LIBRARY_PATH applies.
const libraryName = "libcuda.so.1"

func openLibrary(name string) (lookup func(string) (uintptr, error), err error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return func(symbol string) (uintptr, error) { return purego.Dlsym(library, symbol) }, nil
}

// invoke returns a CUresult, which fills only the low half of its register.
//
//go:uintptrescapes
func invoke(function uintptr, args ...uintptr) int {
	result, _, _ := purego.SyscallN(function, args...)
	return int(int32(result))
}
