package cuda

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

// A launch is a kernel and its layout for games of one shape. Neither depends on the number
// of games, and so no answer does.
type launch struct {
	name      string
	threads   int  // in a block
	shared    int  // bytes for a block
	perBlock  int  // teams in a block
	blocks    int  // blocks in a team
	teamBytes int  // as in arguments
	scratch   bool // teamBytes is of global memory
	loops     bool // a team goes on from game to game

	function driver.Function
	resident int // teams that run at once
}

func (l launch) grid(games int) driver.Grid {
	if l.loops {
		games = min(games, l.resident)
	}
	return driver.Grid{Blocks: divideUp(games, l.perBlock) * l.blocks, Threads: l.threads, Shared: l.shared, Cooperative: l.blocks > 1}
}

func (d *Device) ready(l launch) (launch, error) {
	k, err := d.load(l.name)
	if err != nil {
		return l, err
	}
	perSM, err := k.function.BlocksPerSM(l.threads, l.shared)
	l.function, l.resident = k.function, perSM*d.props.SMs*l.perBlock/l.blocks
	if err == nil && l.resident == 0 {
		err = fmt.Errorf("kernel %s does not fit on %s", l.name, d.info.Model)
	}
	return l, err
}

func divideUp(n, unit int) int { return (n + unit - 1) / unit }
func roundUp(n, unit int) int  { return divideUp(n, unit) * unit }

// layout is the size of arrays that an Arena, in src/common.cuh, hands out in turn.
func layout(sizes ...int) int {
	total := 0
	for _, size := range sizes {
		total += roundUp(size, 16)
	}
	return total
}

const (
	warp       = 32
	blockSlots = 64 * 16 // the shared memory of a Block team
)

// A tile is a kernel that keeps a game in registers. Its name gives its sizes.
type tile struct {
	name, family string
	length       int // the most rows or, for regret, the most actions of either player
	owned        int // columns, or actions, for each thread
	lanes        int // in a team; 0 is a block of any size up to maxThreads
	maxThreads   int
}

var tiles = sync.OnceValue(func() []tile {
	var all []tile
	for _, name := range slices.Sorted(maps.Keys(sources())) {
		sizes := strings.IndexAny(name, "0123456789")
		if sizes < 0 {
			continue
		}
		t := tile{name: name, family: name[:sizes-1], maxThreads: sources()[name].maxThreads}
		if _, err := fmt.Sscanf(name[sizes:], "%d_%d_%d", &t.length, &t.owned, &t.lanes); err == nil {
			all = append(all, t)
		}
	}
	return all
})

// smallestTile returns the tile of a family with the fewest registers that has the given
// length and width, and the threads of its team.
func smallestTile(family string, length, width int) (best tile, team int) {
	least := 0
	for _, t := range tiles() {
		threads := cmp.Or(t.lanes, roundUp(divideUp(width, t.owned), warp))
		size := t.length*t.owned*threads + threads // of equals, the smaller team reduces faster
		fits := t.family == family && t.length >= length && t.owned*threads >= width && threads <= t.maxThreads
		if fits && (team == 0 || size < least) {
			best, team, least = t, threads, size
		}
	}
	return best, team
}

// launch puts teams of teamBytes each into blocks.
func (t tile) launch(team, teamBytes int) launch {
	if t.lanes == 0 {
		return launch{name: t.name, threads: team, shared: blockSlots + teamBytes, perBlock: 1, blocks: 1}
	}
	teamBytes |= 16 // an odd multiple of 16 puts neighbours in different banks
	perBlock := t.maxThreads / team
	return launch{name: t.name, threads: t.maxThreads, shared: perBlock * teamBytes, perBlock: perBlock, blocks: 1, teamBytes: teamBytes}
}

// mostBlocks is the size of the largest team.
func (d *Device) mostBlocks() int {
	if !d.props.Cooperative {
		return 1
	}
	return d.props.SMs
}

// slabLaunch lays out a team of blocks. Each block has the arrays of own, in shared memory if
// the kernel's name says so, and the team has those of common in global memory.
func slabLaunch(name string, blocks, threads int, own []int, common ...int) launch {
	l := launch{name: name, threads: threads, shared: blockSlots, perBlock: 1, blocks: blocks, scratch: true, loops: true}
	l.teamBytes = layout(2*blocks*16) + layout(common...)
	for _, size := range own {
		if strings.HasSuffix(name, "_shared") {
			l.shared += layout(size)
		} else {
			l.teamBytes += layout(size * blocks)
		}
	}
	l.teamBytes = roundUp(l.teamBytes, 256)
	return l
}

func (d *Device) pivotLaunch(rows, cols int) (launch, error) {
	rows, cols = min(rows, cols), max(rows, cols)
	if t, team := smallestTile("pivot_tile", rows, cols); team > 0 {
		return d.ready(t.launch(team, layout(8*(t.length+2), 4*t.length)+divideUp(team, warp)*16*t.length))
	}
	slab := func(name string, blocks int) launch {
		width := divideUp(cols, blocks)
		pitch := width | 1
		threads := min(roundUp(max(rows*width/16, 2*warp), warp), sources()[name].maxThreads)
		depth := threads / min(pitch, threads)
		own := []int{8 * rows * pitch, 8 * (rows + 2), 8 * rows, 8 * width, 8 * width, 4 * depth * pitch, 4 * rows, 4 * width}
		return slabLaunch(name, blocks, threads, own, 8*2*blocks*(rows+2))
	}
	for blocks := 1; blocks <= d.mostBlocks(); blocks++ {
		if l := slab("pivot_slab_shared", blocks); l.shared <= d.props.MaxShared {
			return d.ready(l)
		}
	}
	return d.ready(slab("pivot_slab_global", d.mostBlocks()))
}

func (d *Device) regretLaunch(rows, cols int, precise bool) (launch, error) {
	element, size, long := "float", 4, max(rows, cols)
	if precise {
		element, size = "double", 8
	}
	if t, team := smallestTile("regret_tile_"+element, long, long); team > 0 {
		l := t.launch(team, layout(size*t.length*(t.length+1), size*t.length, size*t.length))
		l.loops = true
		if l.shared <= d.props.MaxShared {
			return d.ready(l)
		}
	}
	slab := func(place string, blocks, threads int) launch {
		var own []int
		for _, side := range [][2]int{{rows, cols}, {cols, rows}} {
			actions, opposing := side[0], side[1]
			pitch := min(actions, divideUp(actions, blocks*threads)*threads)
			own = append(own, size*opposing*pitch, size*pitch, size*pitch, size*pitch, 8*pitch, 8*pitch)
			if blocks == 1 {
				own = append(own, size*actions)
			}
		}
		return slabLaunch("regret_slab_"+element+"_"+place, blocks, threads, own, size*rows, size*cols)
	}
	const most = 8 * warp
	if l := slab("shared", 1, min(most, roundUp(long, warp))); l.shared <= d.props.MaxShared {
		return d.ready(l)
	}
	for threads := most; threads >= warp; threads -= warp {
		blocks := min(divideUp(long, threads), d.mostBlocks())
		if l := slab("shared", blocks, threads); l.shared <= d.props.MaxShared {
			return d.ready(l)
		}
	}
	return d.ready(slab("global", min(divideUp(long, warp), d.mostBlocks()), roundUp(min(most, divideUp(long, d.mostBlocks())), warp)))
}

func (d *Device) certifyLaunch(rows, cols int) (launch, error) {
	const threads = 128
	lanes := warp
	switch cells := rows * cols; {
	case cells > 2500:
		return d.ready(launch{
			name: "certify_0", threads: min(max(roundUp(cells/256, warp), threads), 1024), shared: blockSlots, perBlock: 1, blocks: 1,
		})
	case cells <= 150:
		lanes = 4
	case cells <= 600:
		lanes = 8
	}
	return d.ready(launch{name: fmt.Sprintf("certify_%d", lanes), threads: threads, perBlock: threads / lanes, blocks: 1})
}
