// Package kernels defines what a device must compute. The implementations are in the
// folders below it, and package conformance holds the cases that each of them must pass.
//
// The seam is coarse: a device solves, certifies or advances a whole batch. Schedules,
// stopping, repair and the choice of device are written once, above it.
package kernels

import (
	"context"

	"github.com/matrixgame/matrixgame/game/tree"
)

// A Device computes on trees, and on batches of zero-sum games in which the row player maximises.
// Its methods are safe for concurrent use, and return the context's error once it ends.
// What they write for a game depends on that game alone, never on its neighbours or on
// the number of threads.
type Device interface {
	// Name is "cpu" or "cuda:N".
	Name() string

	// Pivot solves each game by the simplex method and certifies it. It may take
	// numerical risks: a game that goes wrong comes back Missed.
	Pivot(ctx context.Context, games Games, tol Tolerance, out Solutions) error

	// Advance runs one round of regret matching, and certifies the average strategies.
	// A game leaves the round once it is seen to meet tol, which happens only at multiples
	// of CheckEvery iterations.
	Advance(ctx context.Context, games Games, round Round, tol Tolerance, out Solutions) error

	// Certify fills in Value, Gap and Status for the strategies that out holds.
	Certify(ctx context.Context, games Games, tol Tolerance, out Solutions) error

	// Plant returns a solver for the variants of a tree, with none loaded yet.
	Plant(t *tree.Tree) (TreeSolver, error)

	OperatorDevice
	NetworkDevice
	SearchDevice
	HoldemDevice

	// Pinned returns zeroed host memory that the device reads and writes at full speed.
	Pinned(bytes int) (HostBuffer, error)

	// Upload copies data into the device's own memory.
	Upload(data []byte) (Buffer, error)

	// Close releases the device and every buffer and solver that it made.
	Close() error
}

// A Buffer is memory that belongs to a device.
type Buffer interface {
	// Read copies len(dst) bytes, from the given offset on, to the host.
	Read(dst []byte, offset int) error
	// Free releases the memory. A second call does nothing.
	Free() error
}

// A HostBuffer is a Buffer that the host can address.
type HostBuffer interface {
	Buffer
	Bytes() []byte
}
