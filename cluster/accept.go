package cluster

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/game/random"
	"github.com/matrixgame/matrixgame/internal/parallel"
	"github.com/matrixgame/matrixgame/internal/remote"
	"github.com/matrixgame/matrixgame/kernels"
)

func isDevice(name string) bool {
	ordinal, cuda := strings.CutPrefix(name, "cuda:")
	_, err := strconv.ParseUint(ordinal, 10, 16)
	return name == "cpu" || cuda && err == nil
}

// accept takes a worker's answer into the result.
func (b *batch) accept(ctx context.Context, s *shard, answer remote.Message) error {
	found := solution{play: b.play}
	if err := answer.Unpack(&found, found.arrays()...); err != nil {
		return err
	}
	if b.play = found.play; found.Lacks && s.File != "" {
		return errLacks
	}
	if err := found.record(s, b.result); err != nil {
		return err
	}
	if err := b.certify(ctx, s, &found); err != nil {
		return err
	}
	if b.result.Repaired += found.Repaired; isDevice(found.Device) {
		b.devices[found.Device] = true
	}
	return nil
}

// certify goes through a shard in blocks that stay in the cache. With no solution, its games are unanswered.
func (b *batch) certify(ctx context.Context, s *shard, found *solution) error {
	cells := s.Rows * s.Cols
	threads := len(b.blocks)
	if found != nil && len(b.job.arrivals) == 0 { // one thread is keeping up, and workers may want the other cores
		threads = min(threads, 1+s.Games*cells>>24)
	}
	var sum atomic.Uint64
	refusals := make([]error, threads) // which are no fault of a worker that has read other games
	err := parallel.For(ctx, threads, s.Games, max(1, (1<<15)/cells), func(thread, from, to int) error {
		payoffs, err := b.block(s, thread, from, to)
		if err != nil {
			return fmt.Errorf("the coordinator cannot read its own games: %w", err)
		}
		if s.File != "" {
			sum.Add(checksum(s.First+from, payoffs, cells))
		}
		var play *engine.Strategies
		if found != nil {
			play = &engine.Strategies{Row: found.play.Row[from*s.Rows : to*s.Rows], Col: found.play.Col[from*s.Cols : to*s.Cols]}
		}
		refusals[thread] = cmp.Or(refusals[thread], b.assembly.Accept(ctx, s.First+from, payoffs, play))
		return nil
	})
	if err == nil && s.File != "" && found != nil && found.Sum != sum.Load() {
		err = errDiffers
	}
	if err = cmp.Or(err, cmp.Or(refusals...)); err != nil {
		return err
	}
	if s.carried() {
		b.spare = append(b.spare, s.payoffs)
	}
	if b.done += s.Games; b.opts.Progress != nil {
		b.opts.Progress(float64(b.done) / float64(b.whole.Games))
	}
	return nil
}

// block is the coordinator's own copy of some games of a shard.
func (b *batch) block(s *shard, thread, from, to int) ([]float64, error) {
	cells := s.Rows * s.Cols
	if s.carried() {
		return s.payoffs[from*cells : to*cells], nil
	}
	payoffs := kernels.Resized(b.blocks[thread], (to-from)*cells)
	if b.blocks[thread] = payoffs; s.File != "" {
		return payoffs, b.file(payoffs, s.First+from)
	}
	games := random.Part{First: s.First + from, Games: to - from, Rows: s.Rows, Cols: s.Cols, Seed: *s.Seed}
	return payoffs, games.Read(payoffs)
}
