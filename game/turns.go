package game

// InTurns returns g with each simultaneous move spelt out: the players choose in order, and
// none sees what those before have chosen. A game with no such moves is returned as it is.
func InTurns(g Game) Game {
	if _, ok := g.Start().(Joint); !ok {
		return g
	}
	return turnGame{g}
}

// Unseen is how many of the last moves in a state of InTurns belong to a simultaneous move that is
// still under way.
func Unseen(s State) (moves int) {
	if turns, ok := s.(*turnState); ok {
		for _, action := range turns.chosen {
			if action >= 0 {
				moves++
			}
		}
	}
	return moves
}

// Unturned returns the state that one of InTurns wraps, which knows nothing of a simultaneous move
// that is still under way. Any other state is returned as it is.
func Unturned(s State) State {
	if turns, ok := s.(*turnState); ok {
		return turns.State
	}
	return s
}

type turnGame struct{ inner Game }

func (g turnGame) Info() Info {
	info := g.inner.Info()
	info.PerfectInformation = false
	return info
}

func (g turnGame) Start() State {
	s := &turnState{State: g.inner.Start(), chosen: make([]int, 0, max(0, g.Info().Players))}
	s.settle()
	return s
}

type turnState struct {
	State
	turn   int   // of the inner state
	chosen []int // so far in a simultaneous move; it has room for each player
	legal  []int
}

// settle moves on to the next player who has a choice to make.
func (s *turnState) settle() {
	s.turn = s.State.Turn()
	for s.turn == Simultaneous && len(s.chosen) < cap(s.chosen) {
		if s.legal = s.Actions(len(s.chosen), s.legal[:0]); len(s.legal) > 0 {
			return
		}
		s.chosen = append(s.chosen, -1)
	}
}

func (s *turnState) Turn() int {
	switch {
	case s.turn != Simultaneous:
		return s.turn
	case len(s.chosen) == cap(s.chosen):
		return 0 // nobody can move, which solvers report as a player without actions
	default:
		return len(s.chosen)
	}
}

func (s *turnState) Play(action int) {
	if s.turn != Simultaneous {
		s.State.Play(action)
	} else {
		s.chosen = append(s.chosen, action)
		if s.settle(); len(s.chosen) < cap(s.chosen) {
			return
		}
		s.State.(Joint).PlayAll(s.chosen)
		s.chosen = s.chosen[:0]
	}
	s.settle()
}

func (s *turnState) CopyFrom(other State) {
	from := other.(*turnState)
	s.State.CopyFrom(from.State)
	s.turn, s.chosen = from.turn, append(s.chosen[:0], from.chosen...)
}

func (s *turnState) InfosetName(player int) string { return InfosetName(s.State, player) }

func (s *turnState) ActionName(player, action int) string { return ActionName(s.State, player, action) }

func (s *turnState) View(player int) string { return View(s.State, player) }

func (s *turnState) Encode(player int, dst []float32) {
	if encoder, ok := s.State.(Encoder); ok {
		encoder.Encode(player, dst)
	}
}
