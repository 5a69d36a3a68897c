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

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/npy"
	"github.com/matrixgame/matrixgame/game/random"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/internal/remote"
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
