package game

import "strconv"

// InfosetName is a state's name for the information set of a player, or else its key.
func InfosetName(s State, player int) string {
	if namer, ok := s.(Namer); ok {
		return namer.InfosetName(player)
	}
	return string(s.Key(player, nil))
}

// ActionName is a state's name for an action, or else its id.
func ActionName(s State, player, action int) string {
	if displayer, ok := s.(Displayer); ok {
		return displayer.ActionName(player, action)
	}
	return strconv.Itoa(action)
}

// View is a state as a player sees it, or empty if it has no description.
func View(s State, player int) string {
	if displayer, ok := s.(Displayer); ok {
		return displayer.View(player)
	}
	return ""
}
