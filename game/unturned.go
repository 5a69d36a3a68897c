package game

// Unturned returns the state that one of InTurns wraps, which knows nothing of a simultaneous move
// that is still under way. Any other state is returned as it is.
func Unturned(s State) State {
	if turns, ok := s.(*turnState); ok {
		return turns.State
	}
	return s
}
