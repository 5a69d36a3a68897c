package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"github.com/matrixgame/matrixgame/engine/internal/large"
	"github.com/matrixgame/matrixgame/internal/parallel"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu"
	"github.com/matrixgame/matrixgame/tensor"
)

// A Tier is the form in which a large game was solved.
type Tier string

// A game that is not large has no tier.
const (
	DenseTier    Tier = "dense"
	SparseTier   Tier = "sparse"
	FactoredTier Tier = "factored"
	FunctionTier Tier = "function"
	LowRankTier  Tier = "low-rank"
)

// PDHG is the Method of a Report when a large game met its tolerance by the primal-dual hybrid
// gradient method. Only Auto chooses it.
const PDHG Method = "pdhg"

// isLarge says whether Auto does better than to pivot on the whole of each game.
func (p *plan) isLarge(games kernels.Games) bool {
	const leastSide, leastWork = 32, 1 << 28
	short := min(games.Rows, games.Cols)
	return p.auto && p.Method == Simplex && games.Resident == nil && short >= leastSide && games.Cells() >= leastWork/short
}

// productJob is that of a large game, whose iterations grow with about the root of its side.
func productJob(rows, cols, entries int) tensor.Job {
	return tensor.Job{Kind: tensor.Multiplying, Product: tensor.ProductJob{
		Entries: entries, Actions: rows + cols, Products: 8 * int(math.Sqrt(float64(min(rows, cols)))),
	}}
}

// A largeSolve is the solve of one large game on one device.
type largeSolve struct {
	large.Solver
	plan      *plan
	device    kernels.Device
	operators []kernels.Operator
	offset    float64 // that the solver's game lacks
	tier      Tier
	repaired  bool
}

// newLargeSolve is for a game of so many bytes. Its meter may be nil.
func (p *plan) newLargeSolve(device kernels.Device, host *cpu.Device, bytes int, m *meter) *largeSolve {
	const leastRoom = 80 << 20
	s := &largeSolve{plan: p, device: device}
	s.Solver = large.Solver{Tol: p.tol, Host: host, Room: leastRoom + bytes, Rule: rules[PCFRPlus], Exact: s.exact}
	if p.Method != Simplex {
		s.Rule = rules[p.Method]
	}
	watch := newWatch()
	s.Next = func(done int) int {
		const rounding = 1e-15
		milestone := done >= firstMilestone && done&(done-1) == 0
		if p.hasTol && (milestone && watch.stalled(s.Best.Gap(), done) || s.Best.Gap() <= rounding*s.Spread()) {
			return done
		}
		if p.Iterations == 0 || s.tier == DenseTier {
			return 1 << bits.Len(uint(done|31))
		}
		return min(1<<bits.Len(uint(done|31)), p.Iterations)
	}
	first := 0.0
	s.Improved = func() {
		if first = cmp.Or(first, s.Best.Gap()); m != nil {
			// It is the logarithm of the gap that falls steadily.
			share := math.Log(first/s.Best.Gap()) / math.Log(first/p.tol.Limit(s.Spread()))
			if p.Iterations > 0 && !p.hasTol {
				share = float64(s.Iterations) / float64(p.Iterations)
			}
			if share < 1 {
				m.reach(share)
			}
		}
	}
	return s
}

// exact solves a small game exactly, however loose the large one's tolerance.
func (s *largeSolve) exact(ctx context.Context, game kernels.Games, careful bool, out kernels.Solutions) error {
	tol := kernels.Tolerance{Share: min(s.Tol.Share, DefaultExactTol), Absolute: kernels.NoBound}
	if !careful {
		tol.Share = DefaultExactTol
		return s.Host.Pivot(ctx, game, tol, out)
	}
	tol.Absolute = s.Tol.Absolute
	repaired, err := pivotOne(ctx, s.Host, game, tol, out)
	s.repaired = s.repaired || repaired
	return err
}

func (s *largeSolve) store(m kernels.Payoffs) (large.Stored, error) {
	operator, err := s.device.NewOperator(m)
	if err == nil {
		s.operators = append(s.operators, operator)
	}
	return large.Stored{Payoffs: m, Operator: operator, Threads: s.Host.Threads()}, err
}

// take makes a dense or sparse matrix the game.
func (s *largeSolve) take(m kernels.Payoffs, spread float64) error {
	stored, err := s.store(m)
	s.Game, s.Entries, s.Sparse, s.offset = stored, len(m.Values), m.Sparse(), m.Offset
	s.Focuser, _ = stored.Operator.(kernels.Focuser)
	s.Spread = func() float64 { return spread }
	return err
}

// run calls solve within the plan's time, writes the best answer to out, and frees the operators.
func (s *largeSolve) run(ctx context.Context, out kernels.Solutions, solve func(context.Context) error) error {
	limited := ctx
	if s.plan.Time > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, s.plan.deadline)
		defer cancel()
	}
	err := solve(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = s.EnsureAnswer()
	}
	if err == nil {
		copy(out.Row, s.Best.Play[0])
		copy(out.Col, s.Best.Play[1])
		out.Value[0], out.Gap[0], out.Status[0] = s.offset+s.Best.Value(), s.Best.Gap(), Missed
		if s.Solved() || !s.plan.hasTol {
			out.Status[0] = Solved
		}
	}
	for _, operator := range s.operators {
		err = cmp.Or(err, operator.Free())
	}
	return err
}

func (s *largeSolve) method() Method {
	if s.plan.Method != Simplex {
		return s.plan.Method
	}
	return map[large.Source]Method{large.Matched: PCFRPlus, large.Stepped: PDHG, large.Pivoted: Simplex}[s.Source]
}

// solveLarge takes the large dense games of a chunk. If there are enough, each has one thread.
func (b *batch) solveLarge(ctx context.Context, device kernels.Device, c *chunk, games kernels.Games) error {
	workers, host, m := 1, b.run.Host, &c.meter
	if games.Count > 1 {
		m = nil
	}
	if !b.run.OnGPU() {
		workers = min(games.Count, host.Threads())
		host = host.WithThreads(host.Threads() / workers)
		device = host
	}
	solves := make([]largeOutcome, games.Count)
	err := parallel.For(ctx, workers, games.Count, 1, func(_, k, _ int) (err error) {
		s := b.newLargeSolve(device, host, 8*games.Cells(), m)
		err = s.dense(ctx, games.Slice(k, k+1), c.out.Slice(k, k+1))
		solves[k] = largeOutcome{s.tier, s.method(), s.repaired}
		return err
	})
	for _, each := range solves {
		b.result.Repaired += oneIf(each.repaired)
	}
	if b.result.Tier = DenseTier; b.result.Len() == 1 {
		b.result.Tier, b.result.Method = solves[0].tier, solves[0].method
	}
	return err
}

type largeOutcome struct {
	tier     Tier
	method   Method
	repaired bool
}

// dense solves a dense game. What the tier cannot take, or does not finish, is pivoted on whole.
func (s *largeSolve) dense(ctx context.Context, game kernels.Games, out kernels.Solutions) error {
	m, spread, err := densePayoffs(s.Host, game)
	if err != nil {
		return err
	}
	s.tier, s.Source = DenseTier, large.Pivoted
	if ordinary(spread) {
		if err := s.take(sparsified(m), spread); err != nil {
			return err
		}
		if err := s.run(ctx, out, func(ctx context.Context) error { return s.Solve(ctx, 1) }); err != nil {
			return err
		}
		if s.Sparse {
			s.tier = SparseTier
		}
		if out.Status[0] == Solved || s.plan.Time > 0 {
			return nil
		}
	}
	s.Solver, s.operators, s.tier = large.Solver{Host: s.Host, Source: large.Pivoted}, nil, ""
	runtime.GC() // for the tableau to take the focus's place
	s.repaired, err = pivotOne(ctx, s.Host, game, s.plan.tol, out)
	return err
}

// ordinary says whether a payoff range is finite, and far from overflow and underflow.
func ordinary(spread float64) bool { return !math.IsNaN(spread) && kernels.Unit(0, spread) == 1 }

// densePayoffs views a game in float64, with its least payoff as the offset.
func densePayoffs(host *cpu.Device, game kernels.Games) (m kernels.Payoffs, spread float64, err error) {
	m = kernels.Payoffs{Rows: game.Rows, Cols: game.Cols}
	if game.Single {
		m.Values = kernels.Resized(m.Values, game.Cells())
		err = game.Read(m.Values, 0)
	} else {
		var data []byte
		data, err = game.Fetch(0)
		m.Values = kernels.View[float64](data)
	}
	if err != nil {
		return m, 0, err
	}
	low, high := host.Extent(m.Values)
	m.Offset = low
	return m, high - low, nil
}

// sparsified lists the entries of a dense matrix if at most one in eight is not 0.
func sparsified(m kernels.Payoffs) kernels.Payoffs {
	most := len(m.Values) / 8
	// A sample spares nearly all dense games the count.
	seen := 0
	for k := range 256 {
		if m.Values[k*1_000_003%len(m.Values)] != 0 {
			seen++
		}
	}
	if seen > 64 {
		return m
	}
	sparse := kernels.Payoffs{Rows: m.Rows, Cols: m.Cols, Starts: []int{0}}
	for row := range slices.Chunk(m.Values, m.Cols) {
		for j, payoff := range row {
			if payoff != 0 {
				sparse.Columns, sparse.Values = append(sparse.Columns, int32(j)), append(sparse.Values, payoff)
			}
		}
		if sparse.Starts = append(sparse.Starts, len(sparse.Values)); len(sparse.Values) > most {
			return m
		}
	}
	return sparse
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
