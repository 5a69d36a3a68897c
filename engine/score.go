package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/tensor"
)

// A Score judges a policy exactly, in float64 and in payoff units.
type Score struct {
	Values        []float64 // [player]: what it expects when all follow the policy
	BestResponses []float64 // [player]: the most that it can expect by leaving the policy alone
	NashConv      float64   // the sum of those gains, which is 0 at an equilibrium
}

// Exploitability is NashConv over the number of players.
func (s Score) Exploitability() float64 { return s.NashConv / float64(len(s.Values)) }

// scoreOf converts a variant's part of what kernels.TreeSolver.Score gives.
func scoreOf(v tree.Variant, raw []float64) Score {
	players, scale := len(v.Low), kernels.Scale(v)
	s := Score{Values: make([]float64, players), BestResponses: make([]float64, players), NashConv: nashConvOf(v, raw)}
	for p := range players {
		s.Values[p] = raw[2*p]*scale + kernels.Offset(v, p)
		s.BestResponses[p] = max(raw[2*p], raw[2*p+1])*scale + kernels.Offset(v, p)
	}
	return s
}

func nashConvOf(v tree.Variant, raw []float64) float64 {
	sum := 0.0
	for p := range v.Low {
		sum += max(0, raw[2*p+1]-raw[2*p])
	}
	return sum * kernels.Scale(v)
}

// certify scores policies [variant, sequence] from nothing but them and the tree.
func certify(ctx context.Context, solver kernels.TreeSolver, t *tree.Tree, policies []float64) ([]Score, error) {
	const mostSequences = 1 << 18 // at once, so that the memory is used again while it is in the cache
	scores, size := make([]Score, len(t.Variants)), t.Sequences()
	for variants := range slices.Chunk(indices(len(scores)), 16*(1+mostSequences/(16*(1+size)))) {
		first, raw := int(variants[0]), make([]float64, 2*t.Players*len(variants))
		if err := solver.Load(variants, true, kernels.TreeState{Sum: policies[first*size:][:len(variants)*size]}); err != nil {
			return nil, err
		}
		if err := solver.Score(ctx, raw); err != nil {
			return nil, err
		}
		for k := range variants {
			scores[first+k] = scoreOf(t.Variants[first+k], raw[2*t.Players*k:])
		}
	}
	return scores, nil
}

func indices(count int) []int32 {
	all := make([]int32, count)
	for k := range all {
		all[k] = int32(k)
	}
	return all
}

// EvaluateTree scores a policy in each variant of a tree. Probabilities is [variant, sequence], or
// [sequence] for all of them, as from the tree's Uniform and Flatten. A nil device is tensor.Auto.
func EvaluateTree(ctx context.Context, t *tree.Tree, probabilities []float64, device *tensor.Device) (scores []Score, err error) {
	if t == nil {
		return nil, errors.New("the tree is nil")
	}
	if len(probabilities) == t.Sequences() && len(t.Variants) > 1 {
		probabilities = slices.Repeat(probabilities, len(t.Variants))
	}
	if err := checkPolicies(t, probabilities, len(t.Variants)); err != nil {
		return nil, err
	}
	err = withAnyPlan(Options{Device: device}, 1, func(p *plan) error {
		run, err := p.Device.Start(tensor.Job{Kind: tensor.Trees, Tree: t, Variants: len(t.Variants), Iterations: 1})
		if err != nil {
			return err
		}
		return withSolver(run, t, func(solver kernels.TreeSolver) (err error) {
			scores, err = certify(ctx, solver, t, probabilities)
			return err
		})
	})
	return scores, err
}

// withSolver calls use again, with a solver on the CPU, if a GPU that was chosen automatically fails.
func withSolver(run *tensor.Run, t *tree.Tree, use func(kernels.TreeSolver) error) error {
	return run.Do(func(device kernels.Device) error {
		solver, err := device.(interface {
			Plant(*tree.Tree) (kernels.TreeSolver, error)
		}).Plant(t)
		if err != nil {
			return err
		}
		return cmp.Or(use(solver), solver.Close())
	})
}

func checkPolicies(t *tree.Tree, probabilities []float64, count int) error {
	if len(probabilities) != count*t.Sequences() {
		return fmt.Errorf("there are %d probabilities, and the tree has %d sequences", len(probabilities), t.Sequences())
	}
	for k := range count {
		for i, infoset := range t.Infosets {
			if err := tree.CheckShares(probabilities[k*t.Sequences()+int(infoset.First):][:infoset.Count]); err != nil {
				return fmt.Errorf("information set %d: %w", i, err)
			}
		}
	}
	return nil
}

// BestResponses returns the pure policy [sequence] in which each player does its best against the
// others' parts of the given one, in a variant of a tree. Of equal actions it takes the first.
func BestResponses(t *tree.Tree, variant int, probabilities []float64) ([]float64, error) {
	if t == nil || variant < 0 || variant >= len(t.Variants) {
		return nil, fmt.Errorf("the tree has no variant %d", variant)
	}
	if err := checkPolicies(t, probabilities, 1); err != nil {
		return nil, err
	}
	// Both arrays have the empty sequence first.
	reach, values := append([]float64{1}, probabilities...), make([]float64, 1+t.Sequences())
	t.Normalise(reach[1:])
	for _, infoset := range t.Infosets {
		for a := range infoset.Count {
			reach[1+infoset.First+a] *= reach[1+infoset.Parent]
		}
	}
	v := t.Variants[variant]
	for leaf, class := range t.Classes {
		sequences, outcome := t.Leaves[leaf*t.Players:][:t.Players], v.Outcomes[int(class)*(1+t.Players):]
		for p, own := range sequences {
			term := outcome[0] * (outcome[1+p] - kernels.Offset(v, p))
			for other, sequence := range sequences {
				if other != p {
					term *= reach[1+sequence]
				}
			}
			values[1+own] += term
		}
	}
	responses := make([]float64, t.Sequences())
	for _, infoset := range slices.Backward(t.Infosets) {
		choices := values[1+infoset.First:][:infoset.Count]
		best := floats.MaxIdx(choices)
		responses[int(infoset.First)+best] = 1
		values[1+infoset.Parent] += choices[best]
	}
	return responses, nil
}

func unknownScore(players int) Score {
	unknown := slices.Repeat([]float64{math.NaN()}, players)
	return Score{Values: unknown, BestResponses: unknown, NashConv: math.NaN()}
}
