package game

// Binary is a Game whose features are all 0 or 1. A memory of samples can then keep each in a bit.
type Binary interface {
	// BinaryFeatures does nothing but make that promise.
	BinaryFeatures()
}
