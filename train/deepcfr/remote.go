package deepcfr

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/remote"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
	"github.com/matrixgame/matrixgame/train"
)

// An errand is a task: one chunk of traversals.
type errand struct {
	Key               uint64
	Learner, From, To int
	Trained           []bool // [player]: its network is to be asked
	Unit, Carry       float64
	Single            bool
}

// A haul is the answer: the players' arrivals, end to end.
type haul struct {
	Entries  int
	Arrivals []int // [player]

	hashes  []uint64
	counts  []float64
	samples nn.Samples
}

func (h *haul) arrays() []remote.Array {
	s := &h.samples
	return []remote.Array{remote.Of(&h.hashes), remote.Of(&h.counts), remote.Of(&s.Features), remote.Of(&s.Targets), remote.Of(&s.Legal)}
}

func (h *haul) add(arrivals []arrival, shape nn.Shape) {
	s, count := &h.samples, len(arrivals)
	h.Arrivals, h.hashes, h.counts = append(h.Arrivals, count), slices.Grow(h.hashes, count), slices.Grow(h.counts, count)
	s.Features, s.Targets, s.Legal = slices.Grow(s.Features, count*shape.Inputs), slices.Grow(s.Targets, count*shape.Outputs), slices.Grow(s.Legal, count*shape.Outputs)
	for _, a := range arrivals {
		h.hashes, h.counts = append(h.hashes, a.hash), append(h.counts, a.count)
		s.Features, s.Targets, s.Legal = append(s.Features, a.features...), append(s.Targets, a.targets...), append(s.Legal, a.legal...)
	}
}

// list is the inverse of add.
func (h *haul) list(dst []arrival, p int, shape nn.Shape) []arrival {
	s, in, out, first := &h.samples, shape.Inputs, shape.Outputs, 0
	for _, count := range h.Arrivals[:p] {
		first += count
	}
	for k := first; k < first+h.Arrivals[p]; k++ {
		dst = append(dst, arrival{h.hashes[k], h.counts[k], s.Features[k*in:][:in], s.Legal[k*out:][:out], s.Targets[k*out:][:out]})
	}
	return dst
}

func (h *haul) check(shape nn.Shape, players int) error {
	left := len(h.hashes)
	for _, count := range h.Arrivals {
		if count < 0 || count > left {
			return remote.Malformed("it has fewer samples than it lists")
		}
		left -= count
	}
	if left > 0 || len(h.Arrivals) != players || h.Entries < len(h.hashes) || h.Entries > players*mostEntries || len(h.counts) != len(h.hashes) ||
		slices.ContainsFunc(h.counts, func(count float64) bool { return !(count >= 1 && count < 1<<53) }) {
		return remote.Malformed("its counts do not fit its samples")
	}
	return train.CheckSamples(shape, len(h.hashes), h.samples)
}

// delegate has workers do a learner's traversals, and stores their samples as sample would. It returns
// how many traversals that was, which are the first, and the entries that they met.
func (t *trainer) delegate(ctx context.Context, iteration, learner, chunk int, randoms []*rand.Rand) (done, entries int, err error) {
	if !t.run.Spreads() {
		return 0, 0, nil
	}
	by := t.recipe(iteration)
	e := errand{Key: t.Key(iteration, learner, forTraversals), Learner: learner, Unit: by.unit, Carry: by.carry, Single: t.Single}
	for p, own := range t.players {
		e.Trained = append(e.Trained, t.workers[0].models[p] != nil)
		if refitted := (p+1)%len(t.players) == learner; e.Trained[p] && (refitted || !t.shared) {
			if err := t.run.ShareModel(ctx, p, own.advantage); err != nil {
				return 0, 0, err
			}
		}
	}
	t.shared = true
	arrivals := make([][]arrival, len(t.players))
	chunks, err := t.run.Spread(ctx, remote.Traversals, (t.Traversals+chunk-1)/chunk, func(k int) any {
		e.From, e.To = k*chunk, min((k+1)*chunk, t.Traversals)
		return e
	}, func(answer remote.Message) error {
		var h haul
		if err := answer.Unpack(&h, h.arrays()...); err != nil {
			return err
		} else if err := h.check(t.stored, len(t.players)); err != nil {
			return err
		}
		entries += h.Entries
		return t.eachPlayer(ctx, h.Entries, func(p int) error {
			arrivals[p] = h.list(arrivals[p][:0], p, t.stored)
			return t.store(p, learner, arrivals[p], by, randoms[p])
		})
	})
	return min(chunks*chunk, t.Traversals), entries, err
}

// A helper implements remote.Worker.
type helper struct {
	game     game.Game
	device   *tensor.Device
	replicas []train.Replica // [player]
	models   []nn.Model
	idle     chan *traverser
}

// NewWorker returns the other end of train.Options.Queue.
func NewWorker(g game.Game, device *tensor.Device) (remote.Worker, error) {
	if err := checkGame(g); err != nil {
		return nil, err
	}
	players := g.Info().Players
	return &helper{g, device, make([]train.Replica, players), make([]nn.Model, players), make(chan *traverser, device.Threads())}, nil
}

func (h *helper) Load(p int, m remote.Message) (err error) {
	if p < 0 || p >= len(h.models) {
		return remote.Malformed("the game has no player %d", p)
	}
	h.models[p], err = h.replicas[p].Load(h.device, train.ShapeOf(h.game), m)
	return err
}

func (h *helper) Do(ctx context.Context, task remote.Message) (answer remote.Message, err error) {
	var e errand
	if err := task.Unpack(&e); err != nil {
		return answer, err
	}
	if len(e.Trained) != len(h.models) || e.Learner < 0 || e.Learner >= len(h.models) || e.From < 0 || e.To <= e.From || !(e.Unit > 0) {
		return answer, remote.Malformed("its traversals do not fit the game")
	}
	var w *traverser
	select {
	case w = <-h.idle:
	default:
		w = newTraverser(h.game)
	}
	w.learner = e.Learner
	for p, trained := range e.Trained {
		if w.models[p] = h.models[p]; !trained {
			w.models[p] = nil
		} else if w.models[p] == nil {
			return answer, remote.Malformed("player %d has no network", p)
		}
	}
	if err := w.run(ctx, e.Key, e.From, e.To); err != nil {
		return answer, err // and w, with its histories, is not used again
	}
	found := haul{Entries: w.entries()}
	for p := range h.models {
		found.add(w.samples(p, recipe{unit: e.Unit, carry: e.Carry}, e.Single), storedShape(h.game))
	}
	select {
	case h.idle <- w:
	default:
	}
	return remote.Pack(found, found.arrays()...)
}

func (h *helper) Close() (err error) {
	for p := range h.replicas {
		err = errors.Join(err, h.replicas[p].Close())
	}
	return err
}
