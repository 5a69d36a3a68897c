package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/spots"
	"github.com/matrixgame/matrixgame/game/poker/endgame"
)

// A holdemJob is the input of the command, read and checked.
type holdemJob struct {
	spots []holdemSpot
	parts [][]holdemSpot // runs of the spots, of which one at a time has its games
	bytes int            // that the solver takes
	batch bool
	files []string // that were read
	line  endgame.Line

	saved  *endgame.Strategy // if it answers the question as it is
	origin spots.Origin
	from   *endgame.Strategy // the saved one, if the game only adds the line to its own
}

type holdemSpot struct {
	text     spots.Text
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

// partBytes is about what the games of one part take. Those of a whole batch of turns could take 30 GB.
const partBytes = 32 << 20

func bytesOf(g *endgame.Game) int {
	const ranges, board, node = 22 << 10, 6 << 10, 100
	return ranges + board*len(g.Boards) + node*len(g.Nodes)
}

// read checks every spot before any is solved, and keeps the games of the first part.
func (h *holdemCmd) read(c *console, opts engine.EndgameOptions) (*holdemJob, error) {
	line, err := endgame.ParseLine(h.Line)
	if err != nil {
		return nil, fmt.Errorf("--line: %w", err)
	}
	job, texts := &holdemJob{files: []string{h.File}, line: line}, []spots.Text{{}}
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
	job.spots = make([]holdemSpot, len(texts))
	first, held := 0, 0
	for k, text := range texts {
		s := &job.spots[k]
		if *s, err = h.compile(job, text.With(h.text())); err != nil {
			return nil, err
		}
		job.files = append(job.files, s.text.Files()...)
		if held += bytesOf(s.game); held >= partBytes || k == len(texts)-1 {
			if err := job.addPart(job.spots[first:k+1], opts); err != nil {
				return nil, err
			}
			first, held = k+1, 0
		}
	}
	if h.Exploitability != "" || h.Iterations != nil || h.Method != "auto" {
		job.saved = nil
	}
	job.files = slices.Compact(slices.Sorted(slices.Values(job.files)))
	return job, nil
}

func (job *holdemJob) addPart(part []holdemSpot, opts engine.EndgameOptions) error {
	bytes, err := engine.EndgameMemory(job.problem(part, opts))
	if job.parts, job.bytes = append(job.parts, part), max(job.bytes, bytes); len(job.parts) > 1 {
		dropGames(part)
	}
	return err
}

// problem is a part as the engine takes it.
func (job *holdemJob) problem(part []holdemSpot, opts engine.EndgameOptions) (games []*endgame.Game, _ engine.EndgameOptions) {
	opts.From = job.from
	for _, s := range part {
		games, opts.Targets = append(games, s.game), append(opts.Targets, s.target)
	}
	return games, opts
}

func dropGames(part []holdemSpot) {
	for k := range part {
		part[k].game = nil
	}
}

// compile makes a spot's game, with the line in it or mapped to it. A saved strategy that lacks the line
// no longer answers the job.
func (h *holdemCmd) compile(job *holdemJob, text spots.Text) (s holdemSpot, err error) {
	defer func() {
		if s.text = text; err != nil && job.batch {
			err = fmt.Errorf("spot %q: %w", text.Name, err)
		}
	}()
	var spot endgame.Spot
	line := job.line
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
