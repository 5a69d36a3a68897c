package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages spares large, fresh slices most of their page faults, which otherwise
// cost as much as solving small games does.
func preferHugePages(data []byte) {
	const hugePage = 2 << 20
	if len(data) < hugePage {
		return
	}
	toPageStart := -uintptr(unsafe.Pointer(&data[0])) % uintptr(os.Getpagesize())
	_ = unix.Madvise(data[toPageStart:], unix.MADV_HUGEPAGE) // only a hint
}
