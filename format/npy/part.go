package npy

// Scatters says whether Part can be used: the games are a .npy file of their own, in C order. A member
// of an .npz can be inflated, and held to its checksum, only from its start.
func (g Games) Scatters() bool { return g.direct != nil && g.fortran == nil }

// Part is some games in a row, which must be among those of a file that Scatters. It is read by one
// goroutine, beside any other part, and needs no closing.
func (g Games) Part(first, games int) Games {
	_, rows, cols := g.Shape()
	part := &Array{header: g.header, left: games * rows * cols, direct: g.direct}
	part.shape, part.offset = []int{games, rows, cols}, g.length+int64(first*rows*cols*g.dtype.size)
	return Games{part}
}
