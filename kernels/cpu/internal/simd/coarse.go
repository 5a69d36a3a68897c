package simd

import "unsafe"

// CoarseRoutines are regret matching with payoffs and played strategies in 16-bit fixed point, which
// halves both the memory and the multiplications. Only the generated sets have them.
type CoarseRoutines struct {
	Lanes int

	// Move renews the payoffs of the opponent of the CoarseMover at last, and then makes moves from
	// its Next on, each of which ends by doing the same. Plain is as in Routines.Move. It stops at a
	// move whose mass is not between LeastMass and MostMass, for the caller to set the Quantum, the
	// shares and the tally, and returns the number of moves before that one.
	Move func(last *byte, steps *[4]float64, moves int, plain bool) int

	// Flush moves the recent part of each sum of a CoarseMover into float64, with Due times the shares
	// and owed times the payoffs. It gives the greatest of CoarseWon, and the total of CoarseSum.
	Flush func(mover *byte, owed float32) (best, total float64)
}

// A CoarseMover is one player. What it plays, and adds to S, is its weights rounded to whole shares.
type CoarseMover struct {
	// Next may belong to another game, whose move then fills the waits in this one's.
	Other, Next *CoarseMover

	// Cells is [pair, Width]: each action's payoffs against two of the other's, as two int16s. A
	// payoff p to one player is −1 − p to the other, and padding has the least int16.
	Cells *uint32
	Width int // actions, padded to whole vectors
	// Played is a multiple of CoarseRun, from which on no action has a share.
	Played int

	State  *float32 // [Width/Lanes, CoarseSize, Lanes]
	Shares *int16   // a copy of those in State
	Step   int      // the bytes from steps to its next

	Quantum           float32 // turns weights into shares
	Scale, Reply, Due float32 // as in a Tally
	Weight            float32 // that of its last step
}

// CoarseRun is the number of the other's actions that a mover takes at a time.
const CoarseRun = 4

// The mass is the sum of the shares, each times its CoarseCost. Within these bounds no sum of products
// overflows, and rounding stays as small as 16 bits allow.
const (
	LeastMass = 1 << 14
	MostMass  = 1<<15 - 1
)

// Rounder leaves the nearest integer in the low bits of a much smaller float32 that it is added to.
const Rounder = 3 << 22

// Positions, in vectors, within a CoarseMover's State. Each of the last three is float64, and lacks
// its recent part.
const (
	CoarsePayoff = iota // u, up to scale, as int32
	CoarseWeight        // σ, up to scale
	CoarseShare
	CoarseCost  // 1 below Played, and more than MostMass from there on
	CoarseFloor // −CoarseRegret in float32
	CoarseRecentRegret
	CoarseRecentSum
	CoarseRecentWon

	CoarseRegret
	CoarseSum  = CoarseRegret + 2
	CoarseWon  = CoarseSum + 2 // the payoff against the other's S
	CoarseSize = CoarseWon + 2
)

// PairRows enters two rows of payoffs plus Rounder into both players' Cells, with an even number of
// columns in the given order. They make a row of across, and two columns of down.
func PairRows(across, down *uint32, downWidth int, upper, lower *float32, order []uint16) {
	cell := func(row *float32, j uint16) uint64 {
		return uint64(*(*uint16)(unsafe.Add(unsafe.Pointer(row), 4*uintptr(j))))
	}
	to, from := unsafe.Slice((*uint64)(unsafe.Pointer(across)), len(order)/2), unsafe.Pointer(&order[0])
	at, step := 0, 4*downWidth
	for k := range to {
		pair := (*[2]uint16)(unsafe.Add(from, 4*k))
		left, right := cell(upper, pair[0])|cell(lower, pair[0])<<32, cell(upper, pair[1])|cell(lower, pair[1])<<32
		block := left | right<<16
		*(*uint64)(unsafe.Add(unsafe.Pointer(down), at)) = block
		middle := (block ^ block>>16) & 0xffff_0000 // exchanging these two transposes the block
		to[k], at = ^(block ^ middle ^ middle<<16), at+step
	}
}
