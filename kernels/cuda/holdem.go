package cuda

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/matrixgame/matrixgame/game/poker/endgame"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

// holdemArguments is the one parameter of the kernels for hold'em. HoldemArgs in src/holdem.cu mirrors it,
// and holdemPlan describes the tables.
type holdemArguments struct {
	regrets, played, sums driver.Ptr // [cell]; played is regrets unless the rule predicts
	rows                  driver.Ptr // [board, slot, stride]

	decisions, terminals, limbs, boards, paces, weights, locks, lockAt driver.Ptr
	marks, order, bounds, parents, places, alike                       driver.Ptr

	stride, nodeCount, boardCount, symmetries, scanned, trunkTerminals, dealtTerminals int32

	// Of one launch, which walks the limbs from firstLimb on, each on so many boards from firstBoard on.
	player, scoring, firstLimb, firstBoard, walkedBoards int32
	kernels.HoldemRates
}

// A holdemSolver implements kernels.HoldemSolver, and never packs its cells. All its arrays are in one buffer.
type holdemSolver struct {
	*buffer
	plan     *kernels.HoldemPlan
	args     holdemArguments
	launches []holdemLaunch // of a pass
	clock    kernels.HoldemClock
}

type holdemLaunch struct {
	name                                string
	grid                                driver.Grid
	firstLimb, firstBoard, walkedBoards int
	function                            driver.Function
}

// Deal implements kernels.HoldemDevice.
func (d *Device) Deal(g *endgame.Game, needs kernels.HoldemNeeds) (kernels.HoldemSolver, error) {
	began := time.Now()
	p := newHoldemPlan(g, needs)
	s := &holdemSolver{plan: p.HoldemPlan, launches: p.launches(), args: holdemArguments{
		stride: int32(p.stride), nodeCount: int32(len(g.Nodes)), boardCount: int32(len(g.Boards)), symmetries: int32(len(g.Symmetries)),
		scanned: int32(scanRun * p.scanThreads), trunkTerminals: int32(len(p.terminals[0])), dealtTerminals: int32(len(p.terminals[1])),
	}}
	a, rows := &s.args, int(p.slots[0])+(len(g.Boards)-1)*int(p.slots[1])
	parts := []part{
		{at: &a.regrets, bytes: 4 * g.Cells()}, {at: &a.sums, bytes: 4 * g.Cells()}, {at: &a.rows, bytes: 4 * rows * p.stride},
		holding(&a.decisions, p.decisions), holding(&a.terminals, slices.Concat(p.terminals[:]...)), holding(&a.limbs, p.limbs),
		holding(&a.boards, p.boards), holding(&a.paces, p.Paces), holding(&a.weights, p.weights), holding(&a.marks, p.marks),
		holding(&a.order, p.order), holding(&a.bounds, p.bounds), holding(&a.parents, p.parents), holding(&a.places, p.places),
		holding(&a.alike, p.alike),
	}
	if needs.Start != nil {
		s.clock = needs.Start.Clock
		regrets, sums := memory.Make[float32](g.Cells()), memory.Make[float32](g.Cells())
		p.Warm(needs.Start, func(first int, r, s []float32) {
			copy(regrets[first:], r)
			copy(sums[first:], s)
		})
		parts[0].data, parts[1].data = kernels.Bytes(regrets), kernels.Bytes(sums)
	}
	if needs.Predicts {
		parts = append(parts, part{&a.played, parts[0].bytes, parts[0].data})
	}
	if p.lockAt != nil {
		parts = append(parts, holding(&a.lockAt, p.lockAt), holding(&a.locks, p.locks))
	}
	d.addSetup(began)
	err := d.exclusively(context.Background(), func() (err error) {
		for k := range s.launches {
			kernel, err := d.load(s.launches[k].name)
			if err != nil {
				return err
			}
			s.launches[k].function = kernel.function
		}
		defer d.addSetup(time.Now())
		if s.buffer, err = d.zeroed(sizeOf(parts), 0); err == nil {
			err = place(d.control, s.ptr, parts)
		}
		return d.settle(err)
	})
	if a.played = cmp.Or(a.played, a.regrets); err == nil {
		return s, nil
	}
	if s.buffer != nil {
		err = errors.Join(err, s.Free())
	}
	return nil, err
}

// launches lists a pass: down the trunk and the limbs, the terminals, and up again.
func (p *holdemPlan) launches() []holdemLaunch {
	walk := func(name string, firstLimb, limbs, firstBoard, boards int) holdemLaunch {
		threads := min(sources()[name].maxThreads, p.stride)
		grid := driver.Grid{Blocks: limbs * boards * divideUp(p.stride, threads), Threads: threads}
		return holdemLaunch{name: name, grid: grid, firstLimb: firstLimb, firstBoard: firstBoard, walkedBoards: boards}
	}
	limbs, boards := len(p.Limbs), len(p.Boards)-p.FirstBoard
	settle := holdemLaunch{name: "holdem_settle", grid: driver.Grid{
		Blocks:  divideUp(len(p.terminals[0]), 2) + (len(p.Boards)-1)*divideUp(len(p.terminals[1]), 2),
		Threads: p.scanThreads, Shared: 8 * (8 + p.stride + 1 + scanRun*p.scanThreads),
	}}
	return slices.DeleteFunc([]holdemLaunch{
		walk("holdem_down", 0, 1, 0, 1), walk("holdem_down", 1, limbs, p.FirstBoard, boards), settle,
		walk("holdem_up", 1, limbs, p.FirstBoard, boards), walk("holdem_gather", 1, limbs*p.FirstBoard, 0, 1), walk("holdem_up", 0, 1, 0, 1),
	}, func(l holdemLaunch) bool { return l.grid.Blocks == 0 })
}

// queuePass needs no graph: the host queues a pass in less time than the GPU takes over it.
func (s *holdemSolver) queuePass(player int, scoring bool, rates kernels.HoldemRates) error {
	args := s.args
	args.player, args.scoring, args.HoldemRates = int32(player), flag(scoring), rates
	for _, l := range s.launches {
		args.firstLimb, args.firstBoard, args.walkedBoards = int32(l.firstLimb), int32(l.firstBoard), int32(l.walkedBoards)
		if err := s.device.control.Launch(l.function, l.grid, unsafe.Pointer(&args)); err != nil {
			return err
		}
	}
	return nil
}

func (s *holdemSolver) Advance(ctx context.Context, steps []kernels.Step) error {
	for round := range slices.Chunk(steps, mostQueued) {
		err := s.device.using(ctx, s.buffer, func() error {
			for _, step := range round {
				rates := s.clock.Tick(step)
				if err := cmp.Or(s.queuePass(0, false, rates), s.queuePass(1, false, rates)); err != nil {
					return err
				}
			}
			return nil
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s *holdemSolver) Score(ctx context.Context) (best [2]float64, err error) {
	var roots [2][]float32
	err = s.device.using(ctx, s.buffer, func() error {
		for player := range roots {
			roots[player] = make([]float32, len(s.plan.Boards[0].Hands[player]))
			if err := s.queuePass(player, true, kernels.HoldemRates{}); err != nil {
				return err
			}
			if err := s.device.control.Download(kernels.Bytes(roots[player]), s.args.rows); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return best, err
	}
	return [2]float64{s.plan.Chips(0, roots[0]), s.plan.Chips(1, roots[1])}, nil
}

func (s *holdemSolver) Sums(bool) ([]float32, error) {
	sums := memory.Make[float32](s.plan.Cells())
	return sums, s.device.using(context.Background(), s.buffer, func() error { return s.device.control.Download(kernels.Bytes(sums), s.args.sums) })
}

func (s *holdemSolver) Close() error { return s.Free() }
