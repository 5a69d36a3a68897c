package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/npy"
	"github.com/matrixgame/matrixgame/game/random"
	"github.com/matrixgame/matrixgame/internal/memory"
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
	piece    int   // the same, if it carries its payoffs
	most     int   // shards in memory
	deadline time.Time

	read, done, recalled int                                  // games
	out                  map[int]*shard                       // by ticket
	file                 func(dst []float64, first int) error // if whole has its mark
	sending              bool                                 // a worker has lacked that file, so its games are sent
	retracing            bool                                 // so it was at an earlier start, whose answers in pieces have not run out yet
	pieces               []*shard                             // of its shards, which are to be sent
	spare                [][]float64
	blocks               [][]float64       // [thread]: games that were not sent, for their certificates
	play                 engine.Strategies // the memory for those of an answer
	devices              map[string]bool
}

// SolveStream is engine.SolveStream with the solving done by workers. They send only strategies: every
// value, gap and status is computed here. Of a *random.Source only the seed is sent, and of npy.Games
// nothing, as long as every worker has the file among its WorkerOptions.Files. Options.Device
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
	if file, ok := src.(npy.Games); ok && file.Scatter() != nil && file.Len() == b.whole.Games*b.whole.Rows*b.whole.Cols {
		var err error
		if b.whole.File, err = markOf(file); err != nil {
			return nil, err
		}
		b.file = file.Scatter()
	}
	return engine.Assemble(b.whole.Games, b.whole.Rows, b.whole.Cols, opts, func(a *engine.Assembly, result *engine.Result) (err error) {
		began := time.Now()
		if b.job, err = c.begin(ctx, name); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, b.job.Close()) }()
		b.assembly, b.result, b.blocks, b.deadline = a, result, make([][]float64, a.Threads()), began.Add(opts.Time)
		b.size, b.piece = b.shardSize(c.room(), b.whole.carried()), b.shardSize(c.room(), true)
		b.most = max(1, min(memory.Available()/8, 4<<30)/max(b.bytes(b.size, false), b.bytes(b.piece, b.whole.Seed == nil)))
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
func (b *batch) bytes(games int, carried bool) int {
	numbers := b.whole.Rows + b.whole.Cols + 1
	if b.opts.Trace {
		numbers += 16 * pointWidth
	}
	if carried {
		numbers += b.whole.Rows * b.whole.Cols
	}
	return 8 * numbers * games
}

// shardSize makes a shard long beside its messages, and short beside the batch. It does not depend on the
// workers, so a restart cuts the same shards.
func (b *batch) shardSize(room int, carried bool) int {
	const largest, fewest, leastWork = 4 << 20, 128, 1 << 26 // that work is a few milliseconds
	s := b.whole
	work := (s.Rows*s.Cols + 500) * min(s.Rows, s.Cols)
	if b.iterates() {
		work = (s.Rows*s.Cols + 500) * min(cmp.Or(s.Iterations, 1000), 1<<24)
	}
	// A batch that is too short for that many has fewer, since each costs the server half a millisecond.
	size := max(s.Games/fewest, min(4*s.Games/fewest, 4*leastWork/work), leastWork/work)
	if carried {
		room = min(room, 1<<20) // the server copies a message several times, which is quicker within the cache
	}
	return max(1, min(size, min(room, largest)/b.bytes(1, carried), 1024*leastWork/work, kernels.MaxCells/(s.Rows*s.Cols)))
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
		if workers, _ := b.job.Workers(); b.unissued() && len(b.out) < min(2*workers+2, b.most) {
			err = b.issue(ctx, timed)
			continue
		}
		var answer remote.Answer
		if answer, err = b.job.Next(timed); err == nil {
			s := b.out[answer.Ticket]
			if err = b.accept(ctx, s, answer.Message); errors.Is(err, errLacks) || errors.Is(err, errDiffers) {
				if !b.sending {
					b.job.cluster.notice("worker %s: %v, so the games are sent, which is slower", answer.Worker, err)
				}
				b.sending, err = true, nil
				b.split(s)
			} else if err != nil {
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

// Either makes the coordinator send a file's games.
var (
	errLacks   = errors.New("it was not started with a readable copy of the file")
	errDiffers = errors.New("its copy of the file differs")
)

func (b *batch) unissued() bool { return b.read < b.whole.Games || len(b.pieces) > 0 }

func (b *batch) cut(first, end int) *shard {
	s := b.whole
	s.First, s.Games, s.Detail = first, end-first, b.opts.Detail && first < engine.MostDetailed
	if start := b.opts.Start; start != nil && b.iterates() {
		s.start = engine.Strategies{Row: start.Row[first*s.Rows : end*s.Rows], Col: start.Col[first*s.Cols : end*s.Cols]}
	}
	return &s
}

// split replaces a shard of the file with pieces that are small enough to carry their payoffs.
func (b *batch) split(s *shard) {
	for first, end := s.First, s.First+s.Games; first < end; first += b.piece {
		piece := b.cut(first, min(first+b.piece, end))
		piece.File, b.pieces = "", append(b.pieces, piece)
	}
}

// next reads a shard.
func (b *batch) next() (s *shard, err error) {
	read := b.source.Read
	if len(b.pieces) > 0 {
		s, b.pieces[0], b.pieces = b.pieces[0], nil, b.pieces[1:]
		read = func(dst []float64) error { return b.file(dst, s.First) }
	} else {
		s = b.cut(b.read, min(b.read+b.size, b.whole.Games))
		b.read += s.Games
	}
	if !s.carried() {
		return s, nil
	}
	if last := len(b.spare) - 1; last >= 0 {
		s.payoffs, b.spare = b.spare[last], b.spare[:last]
	}
	s.payoffs = kernels.Resized(s.payoffs, s.Games*s.Rows*s.Cols)
	return s, read(s.payoffs)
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
	name, err := b.name(*s)
	if err != nil {
		return err
	}
	if stored, found := b.job.recall(timed, name); found {
		if err = b.accept(ctx, s, stored); err == nil {
			b.recalled += s.Games
			return nil
		}
		b.retracing = b.retracing || errors.Is(err, errLacks)
	} else if s.carried() {
		b.retracing = false // the workers may have been given the file since
	}
	if s.File != "" && (b.sending || b.retracing) {
		b.split(s)
		return nil
	}
	if s.Time > 0 {
		s.Time = b.allot(s)
	}
	task, err := remote.Pack(s, s.arrays()...)
	if err != nil {
		return err
	}
	ticket, err := b.job.submit(timed, name, remote.Shards, task)
	if err != nil {
		ticket = -1
	}
	b.out[ticket] = s
	return err
}

// name is made of all that decides a task's answer, so a changed input or option finds none stored. What
// a worker reads from a file is left to its checksum.
func (b *batch) name(s shard) (string, error) {
	inFile := s.File != ""
	s.File = ""
	task, err := remote.Pack(&s, s.arrays()...)
	var sums []uint64
	for k := 0; k < len(task.Arrays) && b.job.keep; k++ {
		sums = append(sums, xxhash.Sum64(task.Arrays[k]))
	}
	return digest(b.job.cluster.version, string(task.Header), inFile, sums), err
}

// allot gives a shard its share of the time that is left, less some for the last shards to come back.
func (b *batch) allot(s *shard) time.Duration {
	workers, _ := b.job.Workers()
	size := b.size
	if b.sending {
		size = b.piece
	}
	shards := (b.whole.Games - b.done + size - 1) / size
	turns := (shards + max(1, workers) - 1) / max(1, workers)
	left := time.Until(b.deadline) - b.opts.Time/10
	return max(1, left/time.Duration(turns+1)*time.Duration(s.Games)/time.Duration(min(size, b.whole.Games)))
}

// giveUp answers the games that time has left with uniform play and its true gap.
func (b *batch) giveUp(ctx context.Context) error {
	b.job.cluster.notice("the time ran out with %d of the %d games unanswered", b.whole.Games-b.done, b.whole.Games)
	for _, s := range b.out {
		if err := b.certify(ctx, s, nil); err != nil {
			return err
		}
	}
	for b.unissued() {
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
