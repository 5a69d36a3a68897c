package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/matrixgame/matrixgame/format/spots"
	"github.com/matrixgame/matrixgame/game/poker/endgame"
)

// A holdemJob is the input of the command, read and checked.
type holdemJob struct {
	spots []holdemSpot
	batch bool
	files []string // that were read

	saved  *endgame.Strategy // if it answers the question as it is
	origin spots.Origin
	from   *endgame.Strategy // the saved one, if the game only adds the line to its own
}

type holdemSpot struct {
	name     string
	game     *endgame.Game
	target   float64
	branches []endgame.Branch // the nodes to show
	offTree  bool             // the line has a bet that the sizes do not give
}

func (h *holdemCmd) text() spots.Text {
	type f = spots.Field
	return spots.Text{
		Board: f(h.Board), Pot: f(h.Pot), Stack: f(h.Stack), OOP: f(h.OOP), IP: f(h.IP), Bets: f(h.Bets), Raises: f(h.Raises),
		RiverBets: f(h.RiverBets), RiverRaises: f(h.RiverRaises), Merge: f(h.Merge), Target: f(h.Exploitability), Locks: h.Lock,
	}
}

func (h *holdemCmd) read(c *console) (*holdemJob, error) {
	line, err := endgame.ParseLine(h.Line)
	if err != nil {
		return nil, fmt.Errorf("--line: %w", err)
	}
	job, texts := &holdemJob{files: []string{h.File}}, []spots.Text{{}}
	switch {
	case hasExtension(h.File, spots.Extension):
		if job.saved, job.origin, err = spots.Load(h.File); err != nil {
			return nil, err
		}
		texts[0] = spots.TextOf(job.saved.Game.Spot)
		if !reflect.DeepEqual(h.text(), spots.Text{Target: h.text().Target}) {
			job.saved = nil // it is another game
		}
	case h.File != "":
		file, err := spots.Read(h.File)
		if err != nil {
			return nil, err
		}
		if texts, job.batch = file.Spots, !file.Single; len(file.Ignored) > 0 {
			c.warn("%s: these fields are ignored: %s", h.File, strings.Join(file.Ignored, ", "))
		}
	}
	for _, text := range texts {
		text = text.With(h.text())
		s, err := h.compile(job, text, line)
		if err != nil && job.batch {
			err = fmt.Errorf("spot %q: %w", text.Name, err)
		}
		if err != nil {
			return nil, err
		}
		job.spots, job.files = append(job.spots, s), append(job.files, text.Files()...)
	}
	if h.Exploitability != "" || h.Iterations != nil || h.Method != "auto" {
		job.saved = nil
	}
	job.files = slices.Compact(slices.Sorted(slices.Values(job.files)))
	return job, nil
}

// compile makes a spot's game, with the line in it or mapped to it. A saved strategy that lacks the line
// no longer answers the job.
func (h *holdemCmd) compile(job *holdemJob, text spots.Text, line endgame.Line) (s holdemSpot, err error) {
	var spot endgame.Spot
	if spot, s.target, err = text.Parse(); err != nil {
		return s, err
	}
	if s.name, s.branches = string(text.Name), []endgame.Branch{{Line: line, Probability: 1}}; job.saved != nil {
		s.game = job.saved.Game
	} else if s.game, err = endgame.New(spot); err != nil {
		return s, err
	}
	var off *endgame.OffTreeError
	err = s.game.Check(line)
	switch s.offTree = errors.As(err, &off); {
	case !s.offTree:
	case h.OffTree == "map":
		s.branches, err = s.game.Translate(line)
	case h.OffTree == "river" && job.saved == nil:
		return s, usageError{errors.New("--off-tree river needs a saved strategy for the turn, and no flag that changes its spot")}
	case h.OffTree == "river":
		s.game, s.branches[0].Line, err = job.saved.ExtendRiver(line, 1-off.Player)
		job.saved = nil
	case job.saved != nil:
		s.game, err = job.saved.Extend(line, 1-off.Player)
		job.saved, job.from = nil, job.saved
	default:
		spot.Extra = append(spot.Extra, line)
		s.game, err = endgame.New(spot)
	}
	if err != nil {
		err = fmt.Errorf("--line: %w", err)
	}
	return s, err
}
