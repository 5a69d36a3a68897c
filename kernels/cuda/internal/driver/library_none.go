//go:build nocuda || android || !(linux || windows) || !(amd64 || arm64)

package driver

import "errors"

const libraryName = ""

func openLibrary(string) (lookup func(string) (uintptr, error), err error) {
	return nil, errors.New("this build has no CUDA support, which needs 64-bit Linux or Windows and no nocuda tag")
}

// invoke has nothing to call, since no library opens.
func invoke(uintptr, ...uintptr) int { return codeStubLibrary }
