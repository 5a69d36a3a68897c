package builtin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/matrixgame/matrixgame/game"
)

// settings are a value for each parameter of one game.
type settings struct {
	definition *definition
	inTurns    bool
	values     []float64
}

func (s settings) index(name string) int {
	return slices.IndexFunc(s.definition.parameters, func(p parameter) bool { return p.name == name })
}

func (s settings) number(name string) float64 { return s.values[s.index(name)] }

func (s settings) whole(name string) int { return int(s.number(name)) }

func (s settings) word(name string) string {
	return s.definition.parameters[s.index(name)].format(s.number(name))
}

// name is the canonical game string.
func (s settings) name() string {
	var given []string
	for i, p := range s.definition.parameters {
		if s.values[i] != p.standard {
			given = append(given, p.name+"="+p.format(s.values[i]))
		}
	}
	name := s.definition.name
	// OpenSpiel knows a nested game from a word by its brackets, even empty ones.
	if len(given) > 0 || s.inTurns {
		name += "(" + strings.Join(given, ",") + ")"
	}
	if s.inTurns {
		name = turnBased + "(game=" + name + ")"
	}
	return name
}

// header completes info with the game's name.
func (s settings) header(info game.Info) header {
	info.Name = s.name()
	return header{info: info, inTurns: s.inTurns}
}

// A header is the part that the rules of all games share.
type header struct {
	info    game.Info
	inTurns bool
}

func (h *header) Info() game.Info { return h.info }

// turnLine is what OpenSpiel's turn-based wrapper puts before the name of an information set.
func (h *header) turnLine(player int) string {
	if !h.inTurns {
		return ""
	}
	return fmt.Sprintf("Current player: %d\n", player)
}
