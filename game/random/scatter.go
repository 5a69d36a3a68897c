package random

// Scatter makes the source an engine.Scatterer.
func (s *Source) Scatter() func(dst []float64, first int) error {
	return func(dst []float64, first int) error {
		rest := Source{games: s.games, rows: s.rows, cols: s.cols, seed: s.seed, next: first}
		return rest.Read(dst)
	}
}
