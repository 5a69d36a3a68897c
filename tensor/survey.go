package tensor

import (
	"context"
	"errors"
	"io/fs"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/conformance"
	"github.com/matrixgame/matrixgame/kernels/cpu"
	"github.com/matrixgame/matrixgame/kernels/cuda"
)

// A Survey is what a machine has to compute on.
type Survey struct {
	InstructionSets []string // the fastest first
	GPUs            []cuda.Info
	NoGPU           error    // why there are none
	Profile         *Profile // by which Auto chooses, if there is a GPU
	BadProfile      error    // why a saved profile cannot be read
}

// Look surveys the machine, and starts nothing.
func Look() Survey {
	s := Survey{InstructionSets: cpu.InstructionSets()}
	if s.GPUs, s.NoGPU = cuda.List(); s.NoGPU != nil {
		return s
	}
	s.Profile = ProfileFor(s.GPUs[0])
	if _, err := ProfilePath(); err == nil {
		if _, err := LoadProfile(); !errors.Is(err, fs.ErrNotExist) {
			s.BadProfile = err
		}
	}
	return s
}

// A Verdict is how one implementation of the kernels fared on the conformance table.
type Verdict struct {
	Device   string           `json:"device"` // such as "cpu/avx2" or "cuda:0"
	Cases    int              `json:"cases"`
	Failures []string         `json:"failures"`
	Kernels  []cuda.KernelUse `json:"kernels,omitempty"`
}

// Check runs the conformance table on d: on every instruction set if it is the CPU, and on
// those and every GPU if it is Auto. Quick is as in conformance.Cases.
func (d *Device) Check(ctx context.Context, quick bool) ([]Verdict, error) {
	if gpu := d.GPU(); gpu != nil && !d.auto {
		verdict, err := judgeGPU(ctx, gpu, quick)
		return []Verdict{verdict}, err
	}
	var verdicts []Verdict
	for _, set := range cpu.InstructionSets() {
		host, err := cpu.New(set, d.Threads())
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, judge(ctx, "cpu/"+set, host, quick))
	}
	if !d.auto {
		return verdicts, ctx.Err()
	}
	for ordinal := range Look().GPUs {
		gpu, err := cuda.Open(ordinal, d.Threads())
		if err != nil {
			return verdicts, err
		}
		verdict, err := judgeGPU(ctx, gpu, quick)
		if verdicts, err = append(verdicts, verdict), errors.Join(err, gpu.Close()); err != nil {
			return verdicts, err
		}
	}
	return verdicts, ctx.Err()
}

func judge(ctx context.Context, name string, device kernels.Device, quick bool) Verdict {
	verdict := Verdict{Device: name, Failures: []string{}}
	for _, c := range conformance.Cases(quick) {
		err := c.Run(ctx, device)
		if ctx.Err() != nil {
			break
		}
		if verdict.Cases++; err != nil {
			verdict.Failures = append(verdict.Failures, c.Name+": "+err.Error())
		}
	}
	return verdict
}

func judgeGPU(ctx context.Context, gpu *cuda.Device, quick bool) (verdict Verdict, err error) {
	verdict = judge(ctx, gpu.Name(), gpu, quick)
	verdict.Kernels, err = gpu.Kernels()
	return verdict, errors.Join(ctx.Err(), err)
}
