package cuda

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

// network implements kernels.Network.
type network struct {
	device *Device
	plan   *kernels.Plan
	state  *buffer // the parts, the gradient, and what a lesson reads and writes
	base   netArguments

	work    *buffer // slots and partials; on the host, a chunk's features and head
	workFor int     // rows
	slots   []netSlot

	list     *buffer      // for a lesson's, or nil
	recorded netArguments // what work.graph was recorded with
}

const (
	mostNetShards = 32
	// mostEvaluated rows at a time fill a large GPU.
	mostEvaluated = 4096
	updatesBytes  = kernels.MostUpdates * int(unsafe.Sizeof(kernels.Update{}))
	progressBytes = int(unsafe.Sizeof(netProgress{}))
)

func stateBytes(p *kernels.Plan) int {
	return 4*((int(kernels.Parts)+1)*p.Parameters+netThreads) + updatesBytes + progressBytes
}

func workBytes(p *kernels.Plan, rows int) int {
	width := 1 // the pick
	for _, each := range p.Widths[1:] {
		width += kernels.Padded(each)
	}
	return 4 * (min(mostNetShards, divideUp(rows, productSide))*p.Gradient() + rows*width)
}

// workRows leaves room, so that a count that grows slowly seldom allocates.
func workRows(rows int) int { return roundUp(generous(rows), productSide) }

// NetworkBytes implements kernels.NetworkDevice.
func (d *Device) NetworkBytes(plan *kernels.Plan, rows int) int {
	return stateBytes(plan) + workBytes(plan, workRows(max(rows, mostEvaluated)))
}

// NewNetwork implements kernels.NetworkDevice.
func (d *Device) NewNetwork(plan *kernels.Plan) (kernels.Network, error) {
	n := &network{device: d, plan: plan, slots: make([]netSlot, len(plan.Widths))}
	err := d.exclusively(context.Background(), func() (err error) {
		n.state, err = d.zeroed(stateBytes(plan), updatesBytes+progressBytes)
		return d.settle(err)
	})
	if err != nil {
		return nil, err
	}
	n.base = netArguments{
		w: n.part(kernels.Parameters), first: n.part(kernels.FirstMoments), second: n.part(kernels.SecondMoments),
		gradient: n.part(kernels.Parts), squares: n.part(kernels.Parts + 1),
		pitch: int32(plan.Gradient()), parameters: int32(plan.Parameters), inputs: int32(plan.Inputs), outputs: int32(plan.Outputs),
	}
	n.base.updates = n.base.squares.Add(4 * netThreads)
	n.base.progress = n.base.updates.Add(updatesBytes)
	return n, nil
}

func (n *network) part(part kernels.Part) driver.Ptr {
	return n.state.ptr.Add(4 * int(part) * n.plan.Parameters)
}

func (n *network) Read(part kernels.Part, dst []float32) error {
	return n.device.using(context.Background(), n.state, func() error { return n.device.control.Download(kernels.Bytes(dst), n.part(part)) })
}

func (n *network) Write(part kernels.Part, src []float32) error {
	return n.device.using(context.Background(), n.state, func() error { return n.device.control.Upload(n.part(part), kernels.Bytes(src)) })
}

func (n *network) Free() error {
	var err error
	for _, b := range []*buffer{n.state, n.work, n.list} {
		if b != nil {
			err = errors.Join(err, b.Free())
		}
	}
	return err
}

// reserve makes room for so many rows.
func (n *network) reserve(rows int) (err error) {
	if rows <= n.workFor {
		return nil
	}
	d, p := n.device, n.plan
	defer d.addSetup(time.Now())
	if n.workFor = 0; n.work != nil && d.hold(n.work, false) {
		if err := n.work.release(); err != nil {
			return err
		}
	}
	rows = workRows(rows)
	staged := 4 * min(rows, mostEvaluated) * (kernels.Padded(p.Inputs) + kernels.Padded(p.Widths[p.Head]))
	if n.work, err = d.zeroed(workBytes(p, rows), staged); err != nil {
		return err
	}
	next := n.work.ptr
	for k := 1; k < len(n.slots); k++ {
		n.slots[k] = netSlot{next, int32(p.Widths[k]), int32(kernels.Padded(p.Widths[k]))}
		next = next.Add(4 * rows * kernels.Padded(p.Widths[k]))
	}
	n.workFor, n.base.picks, n.base.partials = rows, next, next.Add(4*rows)
	return nil
}

// launchOf gives the kernel that runs an operation.
func (n *network) launchOf(op kernels.Op, args netArguments) netLaunch {
	args.in, args.out, args.add, args.with, args.scale = n.slots[op.In], n.slots[op.Out], n.slots[op.Add], n.slots[op.With], n.slots[op.Scale]
	vector := args.w
	if op.Kind == kernels.Outer || op.Kind == kernels.Total {
		vector = args.partials
	}
	args.w, args.b, args.relu = vector.Add(4*op.W), vector.Add(4*op.B), flag(op.ReLU)
	product := func(name string, rows, cols, shards int32) netLaunch {
		return netLaunch{name, divideUp(int(rows), productSide) * divideUp(int(cols), productSide) * int(shards), productShared, args}
	}
	switch op.Kind {
	case kernels.Linear:
		return product("nn_linear", args.rows, args.out.width, 1)
	case kernels.LinearBack:
		return product("nn_linear_back", args.rows, args.out.width, 1)
	case kernels.Outer:
		return product("nn_outer", args.in.width, args.with.width, args.shards)
	case kernels.Total:
		return netLaunch{"nn_total", divideUp(int(args.shards*args.in.width), netThreads), 0, args}
	case kernels.Normalise:
		return warpEach("nn_normalise", args)
	case kernels.NormaliseBack:
		return warpEach("nn_normalise_back", args)
	default:
		return warpEach("nn_score", args)
	}
}

func (n *network) Evaluate(features, outputs, values []float32) error {
	d, p := n.device, n.plan
	rows, in, out := len(features)/p.Inputs, kernels.Padded(p.Inputs), kernels.Padded(p.Widths[p.Head])
	return d.using(context.Background(), n.state, func() error {
		if err := n.reserve(min(rows, mostEvaluated)); err != nil {
			return err
		}
		for from := 0; from < rows; from += mostEvaluated {
			// The features start the staging and the head ends it, so the former's padding stays zero.
			chunk, staging := min(mostEvaluated, rows-from), kernels.View[float32](n.work.host)
			padded, head := staging[:chunk*in], staging[len(staging)-chunk*out:]
			for i := range chunk {
				copy(padded[i*in:][:p.Inputs], features[(from+i)*p.Inputs:])
			}
			if err := d.settle(n.queueForward(padded, head, chunk)); err != nil {
				return err
			}
			for i := range chunk {
				p.SplitHead(head[i*out:], from+i, outputs, values)
			}
		}
		return nil
	})
}

func (n *network) queueForward(features, head []float32, rows int) error {
	d, args := n.device, n.base
	args.rows = int32(rows)
	if err := d.control.Upload(n.slots[n.plan.Features].cells, kernels.Bytes(features)); err != nil {
		return err
	}
	for _, op := range n.plan.Forward {
		launch := n.launchOf(op, args)
		if err := d.queueNet(&launch); err != nil {
			return err
		}
	}
	return d.control.Download(kernels.Bytes(head), n.slots[n.plan.Head].cells)
}
