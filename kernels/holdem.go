package kernels

// A HoldemDevice solves poker endgames.
type HoldemDevice any
