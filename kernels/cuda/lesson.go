package cuda

import (
	"context"
	"errors"
	"slices"

	"github.com/matrixgame/matrixgame/kernels"
)

// replaysPerWait is the steps between looks at the context and at the loss.
const replaysPerWait = 32

func (n *network) Train(ctx context.Context, from kernels.Samples, lesson kernels.Lesson, losses []float32) (taken int, err error) {
	d := n.device
	err = d.using(ctx, n.state, func() error {
		own, ok := from.(*samples)
		if !ok || !d.holds(own.buffer) {
			return errNotHeld
		}
		if err := n.record(own, &lesson); err != nil {
			return err
		}
		updates, report := n.state.host[:updatesBytes], n.state.host[updatesBytes:]
		progress := &kernels.View[netProgress](report)[0]
		*progress = netProgress{}
		copy(updates, kernels.Bytes(lesson.Updates))
		if err := d.control.Upload(n.base.updates, n.state.host); err != nil {
			return err
		}
		for taken < len(lesson.Updates) && progress.failed == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			for range min(replaysPerWait, len(lesson.Updates)-taken) {
				if err := d.control.Replay(n.work.graph); err != nil {
					return err
				}
			}
			if err := d.settle(d.control.Download(report, n.base.progress)); err != nil {
				return err
			}
			copy(losses, progress.losses[:progress.begun])
			if taken = int(progress.begun); progress.failed > 0 {
				taken = int(progress.failed) - 1
			}
		}
		return nil
	})
	return taken, err
}

func (n *network) uploadList(list []byte) (err error) {
	d := n.device
	if n.list != nil && n.list.size < len(list) {
		d.hold(n.list, false)
		err, n.list = n.list.release(), nil
	}
	if n.list == nil && err == nil {
		n.list, err = d.zeroed(generous(len(list)), generous(len(list)))
	}
	if err != nil {
		return err
	}
	return d.control.Upload(n.list.ptr, n.list.host[:copy(n.list.host, list)])
}

// record makes the graph of one step, unless the last one will do.
func (n *network) record(from *samples, lesson *kernels.Lesson) error {
	if err := n.reserve(lesson.Rows); err != nil {
		return err
	}
	d, args := n.device, n.base
	shardRows := roundUp(divideUp(lesson.Rows, mostNetShards), productSide)
	args.rows, args.count, args.samples = int32(lesson.Rows), int32(lesson.Count), from.args.samples
	args.shardRows, args.shards = int32(shardRows), int32(divideUp(lesson.Rows, shardRows))
	args.crossEntropy, args.valueWeight = flag(lesson.CrossEntropy), lesson.ValueWeight
	args.clip, args.beta1, args.beta2 = lesson.Clip, lesson.Beta1, lesson.Beta2
	if lesson.List != nil {
		if err := n.uploadList(kernels.Bytes(lesson.List)); err != nil {
			return err
		}
		args.list = n.list.ptr
	}
	if n.work.graph != nil && n.recorded == args {
		return nil
	}

	launches := []netLaunch{warpEach("nn_draw", args)}
	launches[0].args.out = n.slots[n.plan.Features]
	for _, op := range slices.Concat(n.plan.Forward, n.plan.Backward) {
		launches = append(launches, n.launchOf(op, args))
	}
	for _, name := range []string{"nn_mean", "nn_adam"} {
		launches = append(launches, netLaunch{name, min(netThreads, divideUp(n.plan.Parameters, netThreads)), 4 * netThreads / 32, args})
	}
	for _, l := range launches { // nothing may be compiled during the recording
		if _, err := d.load(l.name); err != nil {
			return err
		}
	}
	destroyed := n.work.graph.Destroy()
	graph, err := d.control.Record(func() error {
		for k := range launches {
			if err := d.queueNet(&launches[k]); err != nil {
				return err
			}
		}
		return nil
	})
	n.work.graph, n.recorded = graph, args
	return errors.Join(destroyed, err)
}
