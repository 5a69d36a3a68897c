package conformance_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/conformance"
	"github.com/matrixgame/matrixgame/kernels/cpu"
)

// faulty is a right device whose last game's answer, or whose steps, are then spoilt.
type faulty struct {
	kernels.Device
	answer func(kernels.Solutions)
	step   func(*kernels.Step)
}

func (f faulty) Pivot(ctx context.Context, games kernels.Games, tol kernels.Tolerance, out kernels.Solutions) error {
	err := f.Device.Pivot(ctx, games, tol, out)
	f.answer(out.Slice(games.Count-1, games.Count))
	return err
}

func (f faulty) Advance(ctx context.Context, games kernels.Games, round kernels.Round, tol kernels.Tolerance, out kernels.Solutions) error {
	round.Steps = slices.Clone(round.Steps)
	for k := range round.Steps {
		f.step(&round.Steps[k])
	}
	return f.Device.Advance(ctx, games, round, tol, out)
}

func TestTheTableCatchesPlantedFaults(t *testing.T) {
	device, err := cpu.New("", 1)
	if err != nil {
		t.Fatal(err)
	}
	for name, f := range map[string]faulty{
		"NaN gap":        {answer: func(s kernels.Solutions) { s.Gap[0] = math.NaN() }},
		"wrong value":    {answer: func(s kernels.Solutions) { s.Value[0] += 1e-10 }},
		"wrong strategy": {answer: func(s kernels.Solutions) { slices.Reverse(s.Col) }},
		"gives up":       {answer: func(s kernels.Solutions) { s.Status[0] = kernels.Missed }},
		"no prediction":  {step: func(s *kernels.Step) { s.Predict = 0 }},
		"no negative":    {step: func(s *kernels.Step) { s.Negative = 0 }},
		"equal weights":  {step: func(s *kernels.Step) { s.Weight = 1 }},
	} {
		f.Device = device
		prefix := "pivot/uniform/10x10"
		if f.step != nil {
			prefix = "advance/uniform/10x10"
		}
		caught := slices.ContainsFunc(conformance.Cases(true), func(c conformance.Case) bool {
			return strings.HasPrefix(c.Name, prefix) && c.Run(t.Context(), f) != nil
		})
		if !caught {
			t.Errorf("%s passed", name)
		}
	}
}
