package cuda

import (
	"slices"

	"github.com/matrixgame/matrixgame/game/poker"
	"github.com/matrixgame/matrixgame/game/poker/endgame"
	"github.com/matrixgame/matrixgame/kernels"
)

const (
	// limbTerminals bounds the nodes that one thread goes through in a river spot.
	limbTerminals = 32
	// scanRun is the entries of a running sum that one thread takes. It is odd, to spread them over the banks.
	scanRun = 15
	// boundsRoom is the length of a player's bounds: a list of all hands, and one for each card.
	boundsRoom = 64
)

// The next four are mirrored in src/holdem.cu. A slot is a node's row among those of its board.
type holdemNode struct {
	slot   int32
	source [2]int32 // [player]: the slot that has the opponent's reach
	player int32

	first, count int32 // the slots of its children
	row, index   int32 // its endgame.Node's Row and position

	stake [2]float32 // [player], of a terminal
	shown int32
	paces int32 // the position of its first child
}

type holdemLimb struct {
	from, to int32    // its decisions, depth first
	slot     int32    // of its root
	deal     int32    // the slot of the trunk's Deal, if there is one
	source   [2]int32 // and that node's source
}

type holdemBoard struct {
	start    [2]int64 // [player]: its first cell
	hands    [2]int32
	count    float32
	firstRow int32
}

// holdemMarks place a hand in the opponent's lists.
type holdemMarks struct {
	ties  [3][2]uint16 // where its ties begin and end, in the list of all and in that of each of its cards
	same  uint16
	cards [2]uint8
}

// A holdemPlan is an endgame as the kernels read it.
type holdemPlan struct {
	*kernels.HoldemPlan
	stride, scanThreads int
	slots               [2]int32 // of the spot's own board, and of each river

	decisions []holdemNode
	terminals [2][]holdemNode // like slots
	limbs     []holdemLimb    // the trunk first
	boards    []holdemBoard

	// Each is [board, player, stride].
	weights []float32
	marks   []holdemMarks
	parents []uint16 // each hand's position on the spot's own board
	places  []uint16 // the inverse

	order  []uint16 // [board, player, scanRun, scanThreads]: the lists, one after another
	bounds []uint16 // [board, player, boundsRoom]: where each begins
	alike  []uint16 // [player, stride, symmetry]

	lockAt []int32 // [board, node]: a position in locks, or -1
	locks  []float32
}

func newHoldemPlan(g *endgame.Game, needs kernels.HoldemNeeds) *holdemPlan {
	p := &holdemPlan{HoldemPlan: kernels.PlanHoldem(g, needs, limbTerminals)}
	p.stride = roundUp(max(g.Boards[0].Width(0), g.Boards[0].Width(1)), warp)
	p.scanThreads = roundUp(divideUp(3*max(len(g.Boards[0].Hands[0]), len(g.Boards[0].Hands[1]))+1, scanRun), warp)
	p.layOutTree()
	own := [2][poker.Hands]uint16{g.Boards[0].Positions(0), g.Boards[0].Positions(1)}
	for k := range g.Boards {
		b := &g.Boards[k]
		board := holdemBoard{count: float32(b.Count)}
		if k > 0 {
			board.firstRow = p.slots[0] + int32(k-1)*p.slots[1]
		}
		for player, hands := range b.Hands {
			board.start[player], board.hands[player] = int64(b.Start(player)), int32(len(hands))
			p.seat(b, player, &own[player])
		}
		p.boards = append(p.boards, board)
	}
	for _, alike := range g.Alike {
		copy(extend(&p.alike, p.stride*len(g.Symmetries)), alike)
	}
	if len(g.Locked) > 0 {
		p.lockAt = slices.Repeat([]int32{-1}, len(g.Boards)*len(g.Nodes))
	}
	for _, l := range g.Locked {
		p.lockAt[int(l.Board)*len(g.Nodes)+int(l.Node)], p.locks = int32(len(p.locks)), append(p.locks, l.Shares...)
	}
	return p
}

// extend appends so many zeros, and returns them.
func extend[T any](s *[]T, count int) []T {
	*s = append(*s, make([]T, count)...)
	return (*s)[len(*s)-count:]
}

func (p *holdemPlan) layOutTree() {
	nodes, deals := make([]holdemNode, len(p.Nodes)), map[int32]*holdemNode{}
	for k := range p.Nodes {
		street := flag(p.Nodes[k].Dealt)
		slot := p.slots[street]
		nodes[k] = holdemNode{slot: slot, source: [2]int32{slot, slot}}
		p.slots[street]++
	}
	for k := range p.Nodes {
		n, node := &p.Nodes[k], &nodes[k]
		node.player, node.count, node.row, node.index, node.paces = int32(n.Player), n.Count, n.Row, int32(k), n.First
		switch n.Kind {
		case endgame.Deal:
			deals[n.First] = node
		case endgame.Decision:
			node.first = nodes[n.First].slot
			for next := n.First; next < n.First+n.Count; next++ {
				nodes[next].source[n.Player] = node.source[n.Player]
			}
		default:
			node.stake, node.shown = [2]float32{p.Stake(n, 0), p.Stake(n, 1)}, flag(n.Kind == endgame.Showdown)
			p.terminals[flag(n.Dealt)] = append(p.terminals[flag(n.Dealt)], *node)
		}
	}
	for _, terminals := range p.terminals { // a pair of folds skips half of the work
		slices.SortStableFunc(terminals, func(a, b holdemNode) int { return int(a.shown - b.shown) })
	}

	isLimb := make([]bool, len(p.Nodes))
	for _, root := range p.Limbs {
		isLimb[root] = true
	}
	var list func(k int32)
	list = func(k int32) {
		n := &p.Nodes[k]
		if n.Kind == endgame.Decision {
			p.decisions = append(p.decisions, nodes[k])
		}
		for next := n.First; next < n.First+n.Count; next++ {
			if !isLimb[next] {
				list(next)
			}
		}
	}
	for _, root := range slices.Concat([]int32{0}, p.Limbs) {
		limb := holdemLimb{from: int32(len(p.decisions)), slot: nodes[root].slot}
		list(root)
		if limb.to = int32(len(p.decisions)); deals[root] != nil {
			limb.deal, limb.source = deals[root].slot, deals[root].source
		}
		p.limbs = append(p.limbs, limb)
	}
	// The longest chains start first.
	slices.SortStableFunc(p.limbs[1:], func(a, b holdemLimb) int { return int((b.to - b.from) - (a.to - a.from)) })
}

// listsOf is the three lists that a hand is in.
func listsOf(h poker.Hand) [3]int {
	high, low := h.Cards()
	return [3]int{0, 1 + int(high), 1 + int(low)}
}

// boundsOf is where each list of some hands begins.
func boundsOf(hands []poker.Hand) (bounds [boundsRoom]uint16) {
	for _, h := range hands {
		for _, list := range listsOf(h) {
			bounds[list+1]++
		}
	}
	for list := 1; list < boundsRoom; list++ {
		bounds[list] += bounds[list-1]
	}
	return bounds
}

// seat appends a player's tables for a board.
func (p *holdemPlan) seat(b *endgame.Board, player int, onOwnBoard *[poker.Hands]uint16) {
	hands, others := b.Hands[player], b.Hands[1-player]
	weights, parents, places := extend(&p.weights, p.stride), extend(&p.parents, p.stride), extend(&p.places, p.stride)
	here, same := b.Positions(player), b.Positions(1-player)
	for k, h := range p.Boards[0].Hands[player] {
		places[k] = here[h]
	}
	order, next := extend(&p.order, scanRun*p.scanThreads), boundsOf(hands)
	p.bounds = append(p.bounds, next[:]...)
	for k := range order {
		order[k] = uint16(len(hands))
	}
	for k, h := range hands {
		weights[k], parents[k] = p.Ranges[player][h], onOwnBoard[h]
		for _, list := range listsOf(h) {
			order[int(next[list])%scanRun*p.scanThreads+int(next[list])/scanRun] = uint16(k)
			next[list]++
		}
	}

	marks, next := extend(&p.marks, p.stride), boundsOf(others)
	for _, ties := range b.Ties {
		before := next
		for _, h := range others[:ties[1-player]] {
			for _, list := range listsOf(h) {
				next[list]++
			}
		}
		for k, h := range hands[:ties[player]] {
			high, low := h.Cards()
			marks[k] = holdemMarks{same: same[h], cards: [2]uint8{uint8(high), uint8(low)}}
			for j, list := range listsOf(h) {
				marks[k].ties[j] = [2]uint16{before[list], next[list]}
			}
		}
		hands, marks, others = hands[ties[player]:], marks[ties[player]:], others[ties[1-player]:]
	}
	marks = p.marks[len(p.marks)-p.stride:]
	for k, leader := range p.Leaders(b, player) {
		marks[k] = marks[leader]
	}
}
