package mccfr

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/memory"
)

// exploration is the share of uniform play in outcome sampling's choices for the learner.
const exploration = 0.6

// A worker samples on one thread.
type worker struct {
	*Sampler
	ctx     context.Context
	local   table
	byShard [shards][]int32 // ids in local

	random  rand.PCG
	learner int
	weight  float64 // of the iteration
	err     error   // once it is set, every value is void
	nodes   int
	bounds  tree.Bounds

	frames   []*frame // [depth]
	key      []byte
	legal    []int
	compact  []int32
	numbers  []float64
	_padding [64]byte //nolint:unused // keeps the next worker's fields out of this one's cache lines
}

// A frame belongs to one of the learner's choices on the way down.
type frame struct {
	state  game.State
	values []float64
}

func (w *worker) uniform() float64 { return float64(int64(w.random.Uint64()>>11)) * 0x1p-53 }

// iterate runs iteration t, which counts from 1, for each player in turn.
func (w *worker) iterate(t int) {
	w.random.Seed(w.Seed, uint64(t)*0x9e3779b97f4a7c15)
	w.weight = float64(t)
	for w.learner = 0; w.learner < w.info.Players && w.err == nil; w.learner++ {
		s := w.frame(0).state
		s.CopyFrom(w.start)
		if w.Outcome {
			w.outcome(s, 1, 0, 1, 1)
		} else {
			w.external(s, 1, 0, 1)
		}
	}
}

func (w *worker) frame(depth int) *frame {
	if depth == len(w.frames) {
		w.frames = append(w.frames, &frame{state: w.game.Start()})
	}
	return w.frames[depth]
}

// playOthers samples the moves of chance and the other players in place, up to the learner's next
// choice. It returns that entry, or nil and the learner's payoff. Moves counts the history.
func (w *worker) playOthers(s game.State, moves *int, averageWeight float64) (*entry, float64) {
	for w.err == nil {
		if w.nodes++; w.nodes%(1<<14) == 0 {
			w.poll()
		}
		if *moves++; *moves > tree.MaxDepth+1 {
			w.err = tree.ErrEndless
		}
		switch turn := s.Turn(); turn {
		case game.Terminal:
			w.numbers = s.Payoffs(w.numbers[:0])
			if err := tree.CheckPayoffs(w.numbers, w.info.Players); err != nil {
				w.err = err
				break
			}
			w.bounds.Include(w.numbers)
			return nil, w.numbers[w.learner]
		case game.Chance:
			w.legal, w.numbers = s.Actions(turn, w.legal[:0]), s.Chances(w.numbers[:0])
			if err := tree.CheckChances(w.numbers, len(w.legal)); err != nil {
				w.err = err
				break
			}
			s.Play(w.legal[game.Pick(w.numbers, w.uniform())])
		default:
			e := w.find(s, turn)
			if e == nil || turn == w.learner {
				return e, 0
			}
			// A player's own reach weighs its average, and here that is the chance of being sampled.
			s.Play(int(w.local.actions[int(e.first)+game.Pick(w.current(e), w.uniform())]))
			w.average(e, averageWeight)
		}
	}
	return nil, 0
}

// external tries every action of the learner, and returns the sampled value of s. Reach is the
// learner's own.
func (w *worker) external(s game.State, depth, moves int, reach float64) float64 {
	found, payoff := w.playOthers(s, &moves, w.weight)
	if found == nil {
		return payoff
	}
	e, f := *found, w.frame(depth)
	shares, value := w.current(&e), 0.0
	f.values = f.values[:0]
	for a, share := range shares {
		child := s // the last action may use the state up
		if a < len(shares)-1 {
			child = f.state
			child.CopyFrom(s)
		}
		child.Play(int(w.local.actions[int(e.first)+a]))
		u := w.external(child, depth+1, moves, reach*share)
		if w.err != nil {
			return 0
		}
		f.values, value = append(f.values, u), value+share*u
	}
	regrets := w.local.field(&e, workerFields, regretField)
	for a, u := range f.values {
		regrets[a] += w.weight * (u - value)
	}
	if w.info.Players == 1 { // there is no other player's traversal in which to average
		w.average(&e, w.weight*reach)
	}
	w.match(&e)
	return value
}

// outcome follows one history, and returns an unbiased estimate of the value of s. Odds is the
// reciprocal of the probability with which the learner's moves so far were sampled.
func (w *worker) outcome(s game.State, depth, moves int, odds, reach float64) float64 {
	found, payoff := w.playOthers(s, &moves, w.weight*odds)
	if found == nil {
		return payoff
	}
	e, f := *found, w.frame(depth)
	shares := w.current(&e)
	f.values = f.values[:0]
	for _, share := range shares {
		f.values = append(f.values, (1-exploration)*share+exploration/float64(e.count))
	}
	picked := game.Pick(f.values, w.uniform())
	s.Play(int(w.local.actions[int(e.first)+picked]))
	// In a game of hundreds of moves the odds would overflow. So deep, nothing is learnt anyway.
	u := w.outcome(s, depth+1, moves, min(odds/f.values[picked], 1e100), reach*shares[picked]) / f.values[picked]
	value, regrets := shares[picked]*u, w.local.field(&e, workerFields, regretField)
	for a := range regrets {
		regrets[a] -= w.weight * odds * value
	}
	regrets[picked] += w.weight * odds * u
	if w.info.Players == 1 {
		w.average(&e, w.weight*odds*reach)
	}
	w.match(&e)
	return value
}

func (w *worker) current(e *entry) []float64 { return w.local.field(e, workerFields, currentField) }

// match brings an entry's strategy into line with its regrets.
func (w *worker) match(e *entry) {
	shares := w.current(e)
	for a, regret := range w.local.field(e, workerFields, regretField) {
		// This is max(regret, 0) without a branch, or the built-in's care for NaN.
		bits := math.Float64bits(regret)
		shares[a] = math.Float64frombits(bits &^ uint64(int64(bits)>>63))
	}
	tree.Normalise(shares)
}

func (w *worker) average(e *entry, weight float64) {
	sums := w.local.field(e, workerFields, sumField)
	for a, share := range w.current(e) {
		sums[a] += weight * share
	}
}

// find returns the worker's entry for the player to move, which lasts until the next call.
func (w *worker) find(s game.State, player int) *entry {
	if uint(player) >= uint(w.info.Players) {
		w.err = tree.CheckTurn(player, w.info.Players)
		return nil
	}
	w.key = s.Key(player, w.key[:0])
	id, added := w.local.keys.Add(player, w.key)
	if !added {
		return &w.local.entries[id]
	}
	return w.fetch(s, player, id)
}

// fetch makes the entry of a key that the worker meets for the first time in a round.
func (w *worker) fetch(s game.State, player, id int) *entry {
	shard := shardOf(w.key)
	w.byShard[shard] = append(w.byShard[shard], int32(id))
	central := &w.central[shard]
	if known := central.keys.Find(player, w.key); known >= 0 {
		from := &central.entries[known]
		e := w.local.push(player, central.actionsOf(from), nil, workerFields)
		e.central = int32(known)
		copy(w.local.field(e, workerFields, regretField), central.field(from, centralFields, regretField))
		copy(w.local.field(e, workerFields, copiedField), central.field(from, centralFields, regretField))
		w.match(e)
		return e
	}
	w.legal, w.compact = s.Actions(player, w.legal[:0]), w.compact[:0]
	if err := tree.CheckActions(w.legal, player, w.info.Actions); err != nil {
		w.err = err
		return nil
	}
	for _, action := range w.legal {
		w.compact = append(w.compact, int32(action))
	}
	e := w.local.push(player, w.compact, []byte(game.InfosetName(s, player)), workerFields)
	w.match(e)
	return e
}

func (w *worker) poll() {
	if err := w.ctx.Err(); err != nil {
		w.err = err
	} else if bytes := w.local.bytes(); bytes > memory.Certain && (bytes > w.memory()/(4*w.Workers) || len(w.local.actions) > 1<<30) {
		w.err = fmt.Errorf("%w: one iteration meets too many information sets", ErrFull)
	}
}

// mergeInto adds the worker's changes to one shard.
func (w *worker) mergeInto(shard int) error {
	central := &w.central[shard]
	for _, id := range w.byShard[shard] {
		e := &w.local.entries[id]
		known := int(e.central)
		if known < 0 {
			var added bool
			if known, added = central.keys.Add(int(e.player), w.local.keys.Key(int(id))); added {
				central.push(int(e.player), w.local.actionsOf(e), w.local.name(int(id)), centralFields)
			} else if central.entries[known].count != e.count {
				return fmt.Errorf("%w: player %d at %q", tree.ErrActions, e.player, central.name(known))
			}
		}
		to := &central.entries[known]
		regrets, sums := central.field(to, centralFields, regretField), central.field(to, centralFields, sumField)
		copied, more := w.local.field(e, workerFields, copiedField), w.local.field(e, workerFields, sumField)
		for a, regret := range w.local.field(e, workerFields, regretField) {
			regrets[a] += regret - copied[a]
			sums[a] += more[a]
		}
	}
	return nil
}
