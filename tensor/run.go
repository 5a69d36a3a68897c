package tensor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu"
	"github.com/matrixgame/matrixgame/kernels/cuda"
)

// A Run is a job's hold on the device that was chosen for it.
type Run struct {
	Device   kernels.Device
	Host     *cpu.Device
	Setup    time.Duration // spent so far on starting the GPU and its kernels
	Fallback error         // why an automatic choice of the GPU was given up

	owner    *Device
	gpu      *cuda.Device // nil on the CPU
	mayLeave bool
}

// Start chooses where a job runs.
func (d *Device) Start(job Job) (*Run, error) {
	if d.closed.Load() {
		return nil, errClosed
	}
	if works[job.Kind] == nil {
		return nil, fmt.Errorf("tensor: there is no kind of work named %q", job.Kind)
	}
	r := &Run{Host: d.cpu, owner: d, mayLeave: d.auto && job.Games.Resident == nil}
	if job.Serial {
		r.Host = d.cpu.WithThreads(1)
	}
	r.Device = r.Host
	if r.mayLeave && (job.Serial || works[job.Kind].tiny(job)) {
		return r, nil
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if r.mayLeave {
		chosen := d.choose(job)
		r.Setup, r.Fallback, d.startup, d.news = d.startup, d.news, 0, nil
		if !chosen {
			return r, nil
		}
	}
	if d.gpu != nil {
		r.Device, r.gpu = d.gpu, d.gpu
		r.account()
	}
	return r, nil
}

// account needs the owner's lock.
func (r *Run) account() {
	total := r.gpu.Setup()
	r.Setup, r.owner.accounted = r.Setup+total-r.owner.accounted, total
}

// OnGPU says whether Device is a GPU.
func (r *Run) OnGPU() bool { return r.gpu != nil }

// Do calls step with the chosen device. If that is a GPU that was chosen automatically and it
// fails, the run moves to the CPU for good, and calls step again.
func (r *Run) Do(step func(kernels.Device) error) error {
	err := step(r.Device)
	if r.gpu == nil {
		return err
	}
	leave := err != nil && r.mayLeave && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
	r.owner.mu.Lock()
	r.account()
	if leave {
		r.Fallback = fmt.Errorf("%s: %w", r.gpu.Name(), err)
		if !errors.Is(err, cuda.ErrOutOfMemory) { // memory may come free, but a fault stays
			r.owner.failure = r.Fallback
		}
	}
	r.owner.mu.Unlock()
	if !leave {
		return err
	}
	r.Device, r.gpu = r.Host, nil
	return step(r.Device)
}
