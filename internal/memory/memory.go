// Package memory says how much of the host's memory a job may plan to use, and makes large slices.
package memory

import (
	"fmt"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

// Certain is so little that no job need ask for it.
const Certain = 64 << 20

// Available is the bytes that are free or could be freed, and at most the container's limit.
func Available() int {
	available := uint64(math.MaxInt)
	if system, err := mem.VirtualMemory(); err == nil {
		available = min(available, system.Available)
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		available = min(available, limit)
	}
	return int(available)
}

// Lacks says whether so many bytes are more than is available. It does not ask about a few.
func Lacks[T int | float64](bytes T) bool { return bytes > Certain && bytes > T(Available()) }

// Format writes a number of bytes for people.
func Format(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", math.Ceil(bytes/1e6))
	}
	return fmt.Sprintf("%.3g GB", bytes/1e9)
}
