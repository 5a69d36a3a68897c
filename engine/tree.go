package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/tensor"
)

const (
	// firstTreeMilestone is firstMilestone for trees, whose iterations are far longer.
	firstTreeMilestone = 1 << 10
	// responsive is the longest that a round should keep an interruption waiting.
	responsive = 100 * time.Millisecond
	// reloadCost is the iterations that it takes to move a variant to another lane.
	reloadCost = 24
)

// checkInterval is the iterations between looks at NashConv. A look costs about two, so twice the
// square root of those done wastes the least. It divides every power of two from 16 on.
func checkInterval(done int) int { return max(16, 2<<(bits.Len(uint(done))/2)) }

// A treeLoop is the stopping loop for trees. All variants advance in step.
type treeLoop struct {
	*gamePlan
	treeProgress
	tree   *tree.Tree
	solver kernels.TreeSolver
	meter  meter

	loaded  []int32 // the variants in the solver
	idle    int     // iterations that ended ones have taken there
	steps   []kernels.Step
	scores  []float64
	failure error // of a checkpoint, for which the device is not to blame
}

// treeProgress is what a checkpoint holds, beside the regrets.
type treeProgress struct {
	done     int
	courses  []course  // [variant]
	policies []float64 // [variant, sequence]: the best noted, not yet normalised
}

// A course is how one variant has fared.
type course struct {
	Ended int `json:"ended"` // the iteration at which it did, or 0
	// Noted is the NashConv of the variant's entry in policies, or kernels.NoBound if it has none.
	Noted float64 `json:"noted"`
	Watch watch   `json:"watch"`
}

func (p *gamePlan) iterate(ctx context.Context, t *tree.Tree) (*GameResult, error) {
	const bytesEach = 96 // of a variant's sequence: the state, the result and a copy in transit
	needed := float64(bytesEach*t.Sequences()+16*kernels.CoefficientCount(t)) * float64(len(t.Variants)-1)
	if needed > memory.Certain && needed > float64(memory.Available()) {
		return nil, fmt.Errorf("%d variants take %s, and %s is free: split the batch", len(t.Variants), memory.Format(needed), memory.Format(float64(memory.Available())))
	}
	limit := p.iterationLimit()
	if limit == DefaultIterations && p.Iterations == 0 && slices.ContainsFunc(t.Variants, func(v tree.Variant) bool { return !v.Solvable() }) {
		limit = DefaultUnpromisedIterations
	}
	folding := time.Now()
	folded := t.Folded()
	p.compiling += time.Since(folding)
	run, err := p.Device.Start(tensor.Job{Kind: tensor.Trees, Tree: folded, Variants: len(t.Variants), Iterations: p.expected(t, limit)})
	if err != nil {
		return nil, err
	}
	began, setup := time.Now(), run.Setup
	p.deadline = began.Add(p.Time)
	l := new(treeLoop)
	var arranging time.Duration
	err = run.Do(func(device kernels.Device) (err error) { // again, on the CPU, if a GPU fails
		*l = treeLoop{gamePlan: p, tree: t, meter: meter{plan: p.plan, games: 1}}
		loading, read := time.Now(), p.keeper.spent
		if l.solver, err = device.Plant(folded); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, l.solver.Close()) }()
		if err := l.begin(); err != nil || l.failure != nil {
			return err
		}
		if !run.OnGPU() { // a GPU keeps its own account
			arranging = time.Since(loading) - (p.keeper.spent - read)
		}
		if err := l.run(ctx, limit); err != nil || l.failure != nil {
			return err
		}
		return l.finish()
	})
	if err := cmp.Or(err, l.failure); err != nil {
		return nil, err
	}
	result := &GameResult{Tree: t, Infosets: t.InfosetCounts(), Solutions: l.solutions()}
	result.Report = Report{
		Method: p.Method, Device: run.Device.Name(), Fallback: run.Fallback, Setup: p.compiling + run.Setup + arranging,
		Elapsed: max(0, time.Since(began)-(run.Setup-setup)-arranging-p.keeper.spent),
	}
	return result, ctx.Err()
}

// expected guesses the iterations of a solve, for the choice of its device.
func (p *gamePlan) expected(t *tree.Tree, limit int) int {
	const usual = 400 // to the default tolerance
	if v := t.Variants[0]; p.hasTol && v.Range() > 0 {
		limit = int(min(float64(limit), 1+usual*DefaultRegretTol*v.Range()/p.limit(v.Bounds)))
	}
	if p.Time > 0 { // at a nanosecond for each leaf and sequence
		limit = min(limit, 1+int(p.Time)/(len(t.Variants)*(len(t.Classes)+t.Sequences())))
	}
	return limit
}

// precise is false only for a batch with a loose tolerance: float32 doubles its lanes.
func (l *treeLoop) precise() bool { return len(l.tree.Variants) == 1 || l.plan.precise() }

func (l *treeLoop) begin() error {
	var state kernels.TreeState
	if l.keeper.resume {
		if state, l.failure = l.restore(); l.failure != nil {
			return nil
		}
	} else {
		count := len(l.tree.Variants)
		l.loaded, l.policies = indices(count), kernels.Resized(l.policies, count*l.tree.Sequences())
		l.courses = slices.Repeat([]course{{Noted: kernels.NoBound, Watch: newWatch()}}, count)
	}
	return l.solver.Load(l.loaded, l.precise(), state)
}

// run iterates until every variant has ended, the budget is spent or ctx ends. The last variants to
// end are left running in the checkpoint, so that a tighter tolerance can take them further.
func (l *treeLoop) run(ctx context.Context, limit int) error {
	var pace time.Duration // of one iteration
	for {
		next := l.done - l.done%checkInterval(l.done)
		if l.hasTol && l.done > 0 && l.done == next {
			if over, err := l.check(limit); err != nil {
				return err
			} else if over {
				break
			}
		}
		if l.done >= limit || ctx.Err() != nil || l.Time > 0 && pace > 0 && time.Now().After(l.deadline) {
			break
		}
		if l.keeper.due() {
			if err := l.save(); err != nil || l.failure != nil {
				return err
			}
		}
		length := 1
		if wait := responsive; pace > 0 {
			if l.Time > 0 {
				wait = min(wait, time.Until(l.deadline))
			}
			length = max(1, min(int(wait/pace), limit-l.done, longestRound))
		}
		if l.hasTol {
			length = min(length, next+checkInterval(l.done)-l.done)
		}
		l.steps = schedule(kernels.Resized(l.steps, length), l.Method, l.done)
		began := time.Now()
		// A round that was cut short would leave nothing to save.
		if err := l.solver.Advance(context.WithoutCancel(ctx), l.steps); err != nil {
			return err
		}
		pace, l.done = time.Since(began)/time.Duration(length)+1, l.done+length
		l.report(&l.meter, l.done, limit, 0)
	}
	if l.keeper.dueAtEnd(ctx) {
		return l.save()
	}
	return nil
}

// running lists the positions in the solver of the variants that have not ended.
func (l *treeLoop) running() []int32 {
	return slices.DeleteFunc(indices(len(l.loaded)), func(k int32) bool { return l.courses[l.loaded[k]].Ended > 0 })
}

// look gives the NashConv of each loaded variant, in the working precision.
func (l *treeLoop) look() (gap func(position int32) float64, err error) {
	size := 2 * l.tree.Players
	l.scores = kernels.Resized(l.scores, size*len(l.loaded))
	return func(k int32) (sum float64) {
		for pair := range slices.Chunk(l.scores[int(k)*size:][:size], 2) {
			sum += max(0, pair[1]-pair[0])
		}
		return sum * kernels.Scale(l.tree.Variants[l.loaded[k]])
	}, l.solver.Score(context.Background(), l.scores)
}

// check ends the variants that meet the tolerance or have stalled, unless that is all of them.
func (l *treeLoop) check(limit int) (over bool, err error) {
	gap, err := l.look()
	if err != nil {
		return false, err
	}
	// The certificate rounds otherwise, and must still be within the limit.
	margin := 1 - 1e-6
	if !l.precise() {
		margin = 0.97
	}
	running, milestone := l.running(), l.done&(l.done-1) == 0 && l.done >= firstTreeMilestone
	var ending, noting []int32
	toward := 0.0
	for _, k := range running {
		c, allowed := &l.courses[l.loaded[k]], margin*l.limit(l.tree.Variants[l.loaded[k]].Bounds)
		ends := gap(k) <= allowed || milestone && c.Watch.stalled(gap(k), l.done)
		if ends {
			ending = append(ending, k)
		}
		if ends || milestone {
			noting = append(noting, k)
		}
		toward += min(1, allowed/max(gap(k), math.SmallestNonzeroFloat64)) // NashConv falls about as 1/t
	}
	l.report(&l.meter, l.done, limit, 1-(float64(len(running))-toward)/float64(len(l.courses)))
	if len(ending) == len(running) {
		return true, nil
	}
	if err := l.note(noting, gap); err != nil {
		return false, err
	}
	for _, k := range ending {
		l.courses[l.loaded[k]].Ended = l.done
	}
	left := len(running) - len(ending)
	if l.idle += (len(l.loaded) - left) * checkInterval(l.done); l.idle < reloadCost*left || len(l.loaded)-left < 4 {
		return false, nil
	}
	variants, state, err := l.unload()
	if err != nil {
		return false, err
	}
	l.loaded, l.idle = variants, 0
	return false, l.solver.Load(variants, l.precise(), state)
}

// note keeps the policies at some positions, where they are the best so far.
func (l *treeLoop) note(positions []int32, gap func(position int32) float64) error {
	size := l.tree.Sequences()
	positions = slices.DeleteFunc(positions, func(k int32) bool { return gap(k) >= l.courses[l.loaded[k]].Noted })
	for len(positions) > 0 {
		first, run := l.loaded[positions[0]], 1 // of variants that lie side by side
		for run < len(positions) && l.loaded[positions[run]] == first+int32(run) {
			run++
		}
		if err := l.solver.Store(positions[:run], kernels.TreeState{Sum: l.policies[int(first)*size:][:run*size]}); err != nil {
			return err
		}
		for _, k := range positions[:run] {
			l.courses[l.loaded[k]].Noted = gap(k)
		}
		positions = positions[run:]
	}
	return nil
}

// unload copies out the variants that are running.
func (l *treeLoop) unload() (variants []int32, state kernels.TreeState, err error) {
	positions := l.running()
	for _, k := range positions {
		variants = append(variants, l.loaded[k])
	}
	size := len(positions) * l.tree.Sequences()
	all := kernels.Resized[float64](nil, 3*size)
	state = kernels.TreeState{Regret: all[:size], Current: all[size:][:size], Sum: all[2*size:]}
	return variants, state, l.solver.Store(positions, state)
}

// finish notes each running variant's best policy or, with only a budget, its last.
func (l *treeLoop) finish() (err error) {
	gap := func(int32) float64 { return -1 }
	if l.hasTol && l.done > firstTreeMilestone {
		if gap, err = l.look(); err != nil {
			return err
		}
	}
	return l.note(l.running(), gap)
}

func (l *treeLoop) solutions() []GameSolution {
	t, size := l.tree, l.tree.Sequences()
	solutions := make([]GameSolution, len(t.Variants))
	for k, score := range certify(t, l.policies, l.Device.Threads()) {
		solutions[k] = GameSolution{Score: score, Probabilities: l.policies[k*size:][:size:size], Iterations: cmp.Or(l.courses[k].Ended, l.done)}
		l.judge(&solutions[k], t.Variants[k].Bounds)
	}
	return solutions
}
