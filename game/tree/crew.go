package tree

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

// A crew lets threads share the walk of a large tree. The builder walks only its top, and the parts below are
// surveyed ahead of it, a wave at a time. They are merged in order, so the tree is the one that a single walk gives.
type crew struct {
	*builder
	surveyors []*surveyor // [thread]

	scout    func() (*part, bool)
	stop     func()
	queue    []*part // the next parts, of which the first have been surveyed
	surveyed int
	merged   []*part // whose leaves are still with their surveyors
}

const (
	partHistories = 1 << 17 // the mean that is aimed at
	longestWave   = 1 << 10 // parts
)

var errEnough = errors.New("enough")

// partsOf yields the first decision from some depth on in each line of play. It ends quietly at a fault, or
// once it has met more histories than are left.
func (b *builder) partsOf(depth int, left *int) iter.Seq[*part] {
	return func(yield func(*part) bool) {
		w, err := newWalker(b.ctx, b.game)
		if err != nil {
			return
		}
		w.decide = func(game.State, int, []int) (int32, error) { return 0, nil }
		w.pause = func() error {
			if w.Histories > *left {
				return errEnough
			}
			return nil
		}
		w.delegate = func(_ game.State, chance float64) (bool, error) {
			if w.depth < depth {
				return false, nil
			}
			p := &part{path: make([]step, w.depth), chance: chance}
			for d := range p.path {
				p.path[d] = w.frames[d].step
			}
			if !yield(p) {
				return true, errEnough
			}
			return true, nil
		}
		_ = unlessPanics(w.run) // the builder will meet any fault itself
		*left -= w.Histories
	}
}

// newCrew takes over the rest of the walk of a tree with about so many histories. It returns nil if no depth has
// enough parts.
func newCrew(b *builder, threads int, histories float64) *crew {
	wanted := max(4*threads, int(histories/partHistories))
	for depth, left := 1, estimateAfter; left > 0; depth++ {
		parts := 0
		for range b.partsOf(depth, &left) {
			if parts++; parts == wanted {
				break
			}
		}
		if parts == wanted {
			c := &crew{builder: b, surveyors: make([]*surveyor, threads)}
			c.scout, c.stop = iter.Pull(b.partsOf(depth, new(MaxHistories)))
			b.delegate = c.take
			return c
		}
		if parts == 0 {
			break
		}
	}
	return nil
}

// take merges the part that the builder has come to, if any.
func (c *crew) take(game.State, float64) (taken bool, err error) {
	for len(c.queue) < longestWave && c.surveyed == 0 {
		p, more := c.scout()
		if !more {
			break
		}
		if p.against(c.walker) >= 0 {
			c.queue = append(c.queue, p)
		}
	}
	if len(c.queue) == 0 || len(c.queue[0].path) != c.depth || c.queue[0].against(c.walker) != 0 {
		return false, nil
	}
	if c.classes.take(&c.first); c.surveyed == 0 {
		if err := c.survey(); err != nil {
			return false, stop{err}
		}
	}
	p := c.queue[0]
	if c.queue, c.surveyed = c.queue[1:], c.surveyed-1; p.by == nil || !p.isAt(c.walker) || !p.identify(c.builder) {
		return false, nil
	}
	c.merge(p)
	if err := c.pause(); err != nil {
		return true, stop{err}
	}
	return true, nil
}

// survey walks the next wave.
func (c *crew) survey() error {
	if err := c.copyLeaves(); err != nil {
		return err
	}
	var histories, surveyed atomic.Int64
	begun := make([]bool, len(c.surveyors))
	err := parallel.For(c.ctx, len(c.surveyors), len(c.queue), 1, func(thread, k, _ int) (err error) {
		if c.surveyors[thread] == nil {
			if c.surveyors[thread], err = newSurveyor(c.builder); err != nil {
				return err
			}
		}
		s := c.surveyors[thread]
		if !begun[thread] {
			s.reset(c.classes.outcomes[:1+c.tree.Players])
			begun[thread] = true
		}
		s.survey(c.queue[k])
		if surveyed.Add(1); histories.Add(int64(s.Histories)) > int64(2*partHistories*len(c.surveyors)) {
			return errEnough
		}
		return nil
	})
	if c.surveyed = int(surveyed.Load()); errors.Is(err, errEnough) {
		return c.ctx.Err()
	}
	return err
}

// merge does all that the builder's own walk of an identified part would, but only makes room for the leaves.
func (c *crew) merge(p *part) {
	t, s, width := c.tree, p.by, 1+c.tree.Players
	for outcome := range slices.Chunk(s.classes.outcomes[len(s.real)*width:p.classes*width], width) {
		s.real = append(s.real, c.classes.classify(0, outcome))
	}
	leaves := p.leaves.to - p.leaves.from
	p.firstLeaf, c.merged = len(t.Classes), append(c.merged, p)
	c.classes.taken += leaves
	t.Classes = memory.Roomy(t.Classes, leaves)[:c.classes.taken]
	t.Leaves = memory.Roomy(t.Leaves, leaves*t.Players)[:c.classes.taken*t.Players]

	c.first.bounds.Merge(p.bounds)
	c.Size = Size{c.Histories - 1 + p.size.Histories, c.Terminals + p.size.Terminals, c.ChanceNodes + p.size.ChanceNodes, max(c.Depth, c.depth+p.size.Depth)}
	c.moved = true
}

// finish follows a walk in which the builder has met no fault.
func (c *crew) finish() error {
	for _, s := range c.surveyors {
		if s != nil && s.fault != nil {
			return fmt.Errorf("%s is not safe for concurrent use, or its rules vary: only a walk on several threads met this: %w", c.info.Name, s.fault)
		}
	}
	return c.copyLeaves()
}

func (c *crew) copyLeaves() error {
	merged := c.merged
	c.merged = nil
	return parallel.For(c.ctx, len(c.surveyors), len(merged), 1, func(_, k, _ int) error {
		merged[k].copyLeaves(c.tree)
		return nil
	})
}
