package memory

import "unsafe"

// Make is like make, for a slice that may be large and will all be written.
func Make[T any](length int) []T {
	s := make([]T, length)
	preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), length*int(unsafe.Sizeof(s[0]))))
	return s
}

// Roomy returns s with room for more elements, which it makes by doubling. Append grows a long slice
// by a quarter, and so copies each element five times.
func Roomy[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	return append(Make[T](2*len(s) + more)[:0], s...)
}

// Extended is like Roomy, but appends so many zeros.
func Extended[T any](s []T, more int) []T { return append(Roomy(s, more), make([]T, more)...) }

// Aligned returns zeros that start on a cache line.
func Aligned(count int) []float32 {
	const line = 16 // elements
	s := Make[float32](count + line)
	return s[-uintptr(unsafe.Pointer(&s[0]))/4%line:][:count]
}
