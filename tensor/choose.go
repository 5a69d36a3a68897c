package tensor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/matrixgame/matrixgame/game/random"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cuda"
)

// A chooser is what an automatic Device has learnt. The Device's lock guards it.
type chooser struct {
	profile *Profile
	given   bool    // by SetProfile, and so taken to fit any GPU
	forgone float64 // seconds that a running GPU would have saved so far
	failure error   // why there is no GPU to use

	// For the next run to report.
	startup time.Duration
	news    error
}

// SetProfile replaces the profile by which an automatic device chooses.
func (d *Device) SetProfile(p *Profile) error {
	if err := p.check(); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.profile, d.given = p, true
	return nil
}

// tiny jobs are over before a GPU could begin, and must not even pay for the choice.
func (j Job) tiny() bool {
	g := j.Games
	return j.Kind == Pivoting && float64(g.Count)*float64(g.Cells()*min(g.Rows, g.Cols)+300) < 1e5
}

// choose says whether the GPU should take a job, and starts it if so. It starts once the time
// that it would have saved, over this job and all before, exceeds its cold start.
func (d *Device) choose(job Job) bool {
	if d.failure != nil {
		return false
	}
	if d.profile == nil {
		var err error
		if d.profile, err = LoadProfile(); err != nil {
			d.profile = BuiltInProfile(nil)
		}
	}
	if d.gpu == nil {
		if d.forgone += max(0, d.saving(job)); d.forgone <= d.profile.ColdStart {
			return false
		}
		d.startGPU(job)
	}
	return d.failure == nil && d.saving(job) > 0
}

func (d *Device) saving(job Job) float64 {
	onCPU, onGPU := d.profile.Estimate(job, d.cpu.Threads(), d.gpu != nil && d.gpu.IsPinned(job.Games.Host))
	return onCPU - onGPU
}

// startGPU starts the first GPU unless that has been tried, and checks it on games like a job's.
func (d *Device) startGPU(job Job) {
	if d.gpu != nil || d.failure != nil {
		return
	}
	began := time.Now()
	d.gpu, d.failure = cuda.Open(0, d.cpu.Threads())
	if d.failure == nil {
		if info := d.gpu.Info(); !d.given {
			d.profile = ProfileFor(info)
		}
		if err := d.checkGPU(job); err != nil {
			d.failure = fmt.Errorf("%s failed its check against the CPU: %w", d.gpu.Name(), err)
		}
		d.accounted = d.gpu.Setup()
	}
	d.startup = time.Since(began)
	if !errors.Is(d.failure, cuda.ErrNoDriver) && !errors.Is(d.failure, cuda.ErrNoDevice) {
		d.news = d.failure // having no GPU is no news
	}
}

// checkGPU has the CPU certify the GPU's answers to a small batch, which runs the kernels
// that the job will.
func (d *Device) checkGPU(job Job) error {
	ctx := context.Background()
	const mostSide = 128
	rows, cols := min(job.Games.Rows, mostSide), min(job.Games.Cols, mostSide)
	count := min(64, 1+mostSide*mostSide/(rows*cols))
	payoffs := make([]float64, count*rows*cols)
	if err := random.New(count, rows, cols, 1).Read(payoffs); err != nil {
		return err
	}
	games, tol := kernels.GamesOf(payoffs, rows, cols), kernels.Tolerance{Share: 1e-9, Absolute: kernels.NoBound}
	var claimed, proved kernels.Solutions
	claimed.Resize(count, rows, cols)
	proved.Resize(count, rows, cols)

	var err error
	if job.Kind == Pivoting {
		err = d.gpu.Pivot(ctx, games, tol, claimed)
	} else {
		round := kernels.Round{Steps: make([]kernels.Step, 1024), Fresh: true, Ran: make([]int32, count)}
		for t := range round.Steps {
			round.Steps[t] = kernels.Step{Positive: 1, Weight: float64(t + 1)}
		}
		tol.Share = 1e-2
		err = d.gpu.Advance(ctx, games, round, tol, claimed)
	}
	if err != nil {
		return err
	}
	proved.CopyFrom(claimed)
	if err := d.cpu.Certify(ctx, games, tol, proved); err != nil {
		return err
	}
	for k, status := range proved.Status {
		agree := math.Abs(claimed.Value[k]-proved.Value[k])+math.Abs(claimed.Gap[k]-proved.Gap[k]) <= 1e-12
		if status != kernels.Solved || claimed.Status[k] != status || !agree {
			return fmt.Errorf("it gave game %d a value of %v and a gap of %v, but its strategies have %v and %v",
				k, claimed.Value[k], claimed.Gap[k], proved.Value[k], proved.Gap[k])
		}
	}
	return nil
}
