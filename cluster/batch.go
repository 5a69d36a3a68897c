package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game/random"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/internal/parallel"
	"github.com/matrixgame/matrixgame/internal/remote"
	"github.com/matrixgame/matrixgame/kernels"
)

// A batch is the state of SolveStream.
type batch struct {
	job      *Job
	opts     engine.Options
	source   engine.Source
	assembly *engine.Assembly
	result   *engine.Result

	whole    shard // with no payoffs
	size     int   // of a shard, in games
	most     int   // shards in memory
	deadline time.Time

	read, done, recalled int            // games
	out                  map[int]*shard // by ticket
	spare                [][]float64
	blocks               [][]float64 // [thread]: random games, made again for their certificates
	devices              map[string]bool
}

// SolveStream is engine.SolveStream with the solving done by workers. They send only strategies: every
// value, gap and status is computed here. Of a *random.Source only the seed is sent. Options.Device
// gives only the number of threads, and the result's Device lists the workers'.
//
// If name is not empty, answers stay on the server until Forget, and a later call with that name takes
// those whose games and options are unchanged.
func (c *Cluster) SolveStream(ctx context.Context, name string, src engine.Source, opts engine.Options) (*engine.Result, error) {
	b := &batch{opts: opts, source: src, out: map[int]*shard{}, devices: map[string]bool{}}
	b.whole = shard{Method: opts.Method, Tol: opts.Tol, Exploitability: opts.Exploitability, Floor: opts.Floor, Iterations: opts.Iterations, Trace: opts.Trace}
	b.whole.Games, b.whole.Rows, b.whole.Cols = src.Shape()
	if games, ok := src.(*random.Source); ok {
		if seed, unread := games.Seed(); unread {
			b.whole.Seed = &seed
		}
	}
	return engine.Assemble(b.whole.Games, b.whole.Rows, b.whole.Cols, opts, func(a *engine.Assembly, result *engine.Result) (err error) {
		began := time.Now()
		if b.job, err = c.begin(ctx, name); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, b.job.Close()) }()
		b.assembly, b.result, b.blocks, b.deadline = a, result, make([][]float64, a.Threads()), began.Add(opts.Time)
		b.size = b.shardSize(c.room())
		b.most = max(1, min(memory.Available()/8, 4<<30)/b.bytes(b.size))
		complete, err := b.run(ctx)
		if b.done > b.recalled || !complete {
			result.Setup = c.roster.waited(began)
		}
		result.Elapsed = max(0, time.Since(began)-result.Setup)
		result.Device = cmp.Or(strings.Join(slices.Sorted(maps.Keys(b.devices)), ","), result.Device)
		if b.recalled > 0 {
			c.notice("took the answers to %d of the %d games from an earlier start", b.recalled, b.whole.Games)
		}
		if complete && b.job.keep {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.finished = append(c.finished, b.job.id)
		}
		return err
	})
}

func (b *batch) iterates() bool { return b.result.Method != engine.Simplex }

// bytes is the size of so many games' task or answer, whichever is larger.
func (b *batch) bytes(games int) int {
	numbers := b.whole.Rows + b.whole.Cols + 1
	if b.opts.Trace {
		numbers += 16 * pointWidth
	}
	if b.whole.Seed == nil {
		numbers += b.whole.Rows * b.whole.Cols
	}
	return 8 * numbers * games
}

// shardSize makes a shard long beside its messages, and short beside the batch. It does not depend on the
// workers, so a restart cuts the same shards.
func (b *batch) shardSize(room int) int {
	const largest, fewest, leastWork = 4 << 20, 128, 1 << 26 // that work is a few milliseconds
	s := b.whole
	work := (s.Rows*s.Cols + 500) * min(s.Rows, s.Cols)
	if b.iterates() {
		work = (s.Rows*s.Cols + 500) * min(cmp.Or(s.Iterations, 1000), 1<<24)
	}
	size := max(s.Games/fewest, leastWork/work)
	return max(1, min(size, min(room, largest)/b.bytes(1), 1024*leastWork/work, kernels.MaxCells/(s.Rows*s.Cols)))
}

// run says whether every shard was answered in time.
func (b *batch) run(ctx context.Context) (complete bool, err error) {
	timed := ctx
	if b.opts.Time > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithDeadline(ctx, b.deadline)
		defer cancel()
	}
	for b.done < b.whole.Games && err == nil && timed.Err() == nil {
		// Each worker has a shard, and another waits for it.
		if workers, _ := b.job.Workers(); b.read < b.whole.Games && len(b.out) < min(2*workers+2, b.most) {
			err = b.issue(ctx, timed)
			continue
		}
		var answer remote.Answer
		if answer, err = b.job.Next(timed); err == nil {
			if err = b.accept(ctx, b.out[answer.Ticket], answer.Message); err != nil {
				err = fmt.Errorf("worker %s: %w", answer.Worker, err)
			}
			delete(b.out, answer.Ticket)
		}
	}
	switch {
	case b.done == b.whole.Games:
		return true, nil
	case ctx.Err() != nil:
		return false, ctx.Err()
	case err != nil && (timed.Err() == nil || !errors.Is(err, timed.Err())):
		return false, err
	}
	return false, b.giveUp(ctx)
}

// next reads a shard.
func (b *batch) next() (*shard, error) {
	s := b.whole
	s.First, s.Games = b.read, min(b.size, b.whole.Games-b.read)
	s.Detail, b.read = b.opts.Detail && s.First < engine.MostDetailed, b.read+s.Games
	if start := b.opts.Start; start != nil && b.iterates() {
		s.start = engine.Strategies{Row: start.Row[s.First*s.Rows : b.read*s.Rows], Col: start.Col[s.First*s.Cols : b.read*s.Cols]}
	}
	if s.Seed != nil {
		return &s, nil
	}
	if last := len(b.spare) - 1; last >= 0 {
		s.payoffs, b.spare = b.spare[last], b.spare[:last]
	}
	s.payoffs = kernels.Resized(s.payoffs, s.Games*s.Rows*s.Cols)
	return &s, b.source.Read(s.payoffs)
}

// issue has the next shard solved, unless an earlier start did.
func (b *batch) issue(ctx, timed context.Context) error {
	s, err := b.next()
	if err != nil {
		return err
	}
	if b.iterates() {
		s.Time = b.opts.Time
	}
	task, err := remote.Pack(s, s.arrays()...)
	if err != nil {
		return err
	}
	// A task's name is made of all that decides its answer, so a changed input or option finds none stored.
	var sums []uint64
	for k := 0; k < len(task.Arrays) && b.job.keep; k++ {
		sums = append(sums, xxhash.Sum64(task.Arrays[k]))
	}
	name := digest(b.job.cluster.version, string(task.Header), sums)
	if stored, found := b.job.recall(timed, name); found && b.accept(ctx, s, stored) == nil {
		b.recalled += s.Games
		return nil
	}
	if s.Time > 0 {
		s.Time = b.allot(s)
		if task, err = remote.Pack(s, s.arrays()...); err != nil {
			return err
		}
	}
	ticket, err := b.job.submit(timed, name, remote.Shards, task)
	if err != nil {
		ticket = -1
	}
	b.out[ticket] = s
	return err
}

// allot gives a shard its share of the time that is left, less some for the last shards to come back.
func (b *batch) allot(s *shard) time.Duration {
	workers, _ := b.job.Workers()
	shards := (b.whole.Games - b.done + b.size - 1) / b.size
	turns := (shards + max(1, workers) - 1) / max(1, workers)
	left := time.Until(b.deadline) - b.opts.Time/10
	return max(1, left/time.Duration(turns+1)*time.Duration(s.Games)/time.Duration(min(b.size, b.whole.Games)))
}

func isDevice(name string) bool {
	ordinal, cuda := strings.CutPrefix(name, "cuda:")
	_, err := strconv.ParseUint(ordinal, 10, 16)
	return name == "cpu" || cuda && err == nil
}

func (b *batch) accept(ctx context.Context, s *shard, answer remote.Message) error {
	var found solution
	err := answer.Unpack(&found, found.arrays()...)
	if err == nil {
		err = found.record(s, b.result)
	}
	if err == nil {
		err = b.certify(ctx, s, &found.play)
	}
	if err != nil {
		return err
	}
	if b.result.Repaired += found.Repaired; isDevice(found.Device) {
		b.devices[found.Device] = true
	}
	return nil
}

// certify takes a shard into the result, in blocks that stay in the cache.
func (b *batch) certify(ctx context.Context, s *shard, play *engine.Strategies) error {
	cells := s.Rows * s.Cols
	threads := len(b.blocks)
	if play != nil && len(b.job.arrivals) == 0 { // one thread is keeping up, and workers may want the other cores
		threads = min(threads, 1+s.Games*cells>>24)
	}
	err := parallel.For(ctx, threads, s.Games, max(1, (1<<16)/cells), func(thread, from, to int) error {
		var part *engine.Strategies
		if play != nil {
			part = &engine.Strategies{Row: play.Row[from*s.Rows : to*s.Rows], Col: play.Col[from*s.Cols : to*s.Cols]}
		}
		if s.Seed == nil {
			return b.assembly.Accept(ctx, s.First+from, s.payoffs[from*cells:to*cells], part)
		}
		b.blocks[thread] = kernels.Resized(b.blocks[thread], (to-from)*cells)
		games := random.Part{First: s.First + from, Games: to - from, Rows: s.Rows, Cols: s.Cols, Seed: *s.Seed}
		if err := games.Read(b.blocks[thread]); err != nil {
			return err
		}
		return b.assembly.Accept(ctx, games.First, b.blocks[thread], part)
	})
	if err != nil {
		return err
	}
	if b.done, b.spare = b.done+s.Games, append(b.spare, s.payoffs); b.opts.Progress != nil {
		b.opts.Progress(float64(b.done) / float64(b.whole.Games))
	}
	return nil
}

// giveUp answers the games that time has left with uniform play and its true gap.
func (b *batch) giveUp(ctx context.Context) error {
	b.job.cluster.notice("the time ran out with %d of the %d games unanswered", b.whole.Games-b.done, b.whole.Games)
	for _, s := range b.out {
		if err := b.certify(ctx, s, nil); err != nil {
			return err
		}
	}
	for b.read < b.whole.Games {
		s, err := b.next()
		if err == nil {
			err = b.certify(ctx, s, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
