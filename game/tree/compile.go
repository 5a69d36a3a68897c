package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/keys"
	"github.com/matrixgame/matrixgame/internal/memory"
	"github.com/matrixgame/matrixgame/internal/parallel"
)

// Options limit a compilation. The zero value allows what this machine can solve.
type Options struct {
	// Memory is the bytes that the tree and a solve of one variant may take. 0 is all that are free.
	Memory int
	// Histories is the most that the tree may have. 0 is MaxHistories.
	Histories int
	// Threads share the variants. 0 is all cores.
	Threads int
}

// Compile enumerates a game. It fails with ErrTooLarge as soon as it can tell that the tree will
// not fit, and names any fault that it meets in the rules.
func Compile(ctx context.Context, g game.Game, opts Options) (*Tree, error) {
	return CompileVariants(ctx, []game.Game{g}, opts)
}

// CompileVariants enumerates games that have the same histories and keys, and differ only in
// payoffs and in the probabilities of chance.
func CompileVariants(ctx context.Context, games []game.Game, opts Options) (*Tree, error) {
	if len(games) == 0 {
		return nil, errors.New("there is no game to compile")
	}
	b, err := newBuilder(ctx, games[0])
	if err != nil {
		return nil, err
	}
	t, first := b.tree, recording{sweep: len(games) > 1}
	b.decide = func(s game.State, player int, actions []int) (int32, error) {
		infoset, err := b.identify(s, player, actions)
		first.decision(b.walker, player, b.key, actions)
		return t.Infosets[infoset].First, err
	}
	classes := classifier{tree: t, parents: []int32{0}}
	b.end = func(chance float64, payoffs []float64, newLeaf bool) {
		if newLeaf && len(first.outcomes) > 1<<10 { // while they are in the cache
			classes.take(&first)
		}
		if first.ending(chance, payoffs, newLeaf); newLeaf {
			t.Leaves = append(memory.Roomy(t.Leaves, t.Players), b.last...)
		}
	}
	guard := guard{limits: opts, builder: b}
	b.pause = guard.watch
	if err := b.run(); err != nil {
		return nil, err
	}
	if err := guard.watch(); err != nil {
		return nil, err
	}
	t.Size = b.Size
	classes.add(games[0], &first)

	// Variants are walked a few at a time, and classified in order.
	threads := min(parallel.Threads(opts.Threads), len(games))
	recordings := make([]recording, min(len(games)-1, threads*max(1, min(16, pauseEvery*16/t.Histories))))
	for done := 1; done < len(games); done += len(recordings) {
		wave := games[done:min(len(games), done+len(recordings))]
		err := parallel.For(ctx, threads, len(wave), 1, func(_, k, _ int) error {
			return recordings[k].replay(ctx, wave[k], t, &first)
		})
		if err != nil {
			return nil, err
		}
		for k, g := range wave {
			classes.add(g, &recordings[k])
		}
		if err := guard.holds(float64(8 * len(games) * len(t.Variants[done].Outcomes))); err != nil {
			return nil, err
		}
	}
	classes.finish()
	return t, nil
}

// A builder is a walker that gathers information sets.
type builder struct {
	*walker
	tree  *Tree
	table keys.Table
	key   []byte // of the current history

	// A player meets its information sets in the same order whatever the others hold. To guess the
	// next one reads memory in order, where the table would miss the cache.
	previous  [MaxPlayers]int32 // the last that each met, plus 1
	followers []int32           // [infoset]: the player's next, last time, plus 1
}

func newBuilder(ctx context.Context, g game.Game) (*builder, error) {
	w, err := newWalker(ctx, g)
	if err != nil {
		return nil, err
	}
	return &builder{walker: w, tree: &Tree{Players: w.info.Players, names: new(atomic.Pointer[[]string])}}, nil
}

func (b *builder) find(player int) (id int, added bool) {
	previous := b.previous[player] - 1
	if previous >= 0 {
		id = int(b.followers[previous]) - 1
	}
	if previous < 0 || id < 0 || !bytes.Equal(b.table.Key(id), b.key) {
		if id, added = b.table.Add(player, b.key); added {
			b.followers = append(memory.Roomy(b.followers, 1), 0)
		}
		if previous >= 0 {
			b.followers[previous] = int32(id) + 1
		}
	}
	b.previous[player] = int32(id) + 1
	return id, added
}

// identify finds or adds the information set of the player to move.
func (b *builder) identify(s game.State, player int, actions []int) (int, error) {
	t := b.tree
	b.key = s.Key(player, b.key[:0])
	id, added := b.find(player)
	if added {
		t.Infosets = append(memory.Roomy(t.Infosets, 1), Infoset{int32(player), b.last[player], int32(len(t.Actions)), int32(len(actions))})
		t.firstSeen = append(memory.Roomy(t.firstSeen, 1), b.Histories)
		t.Actions = memory.Roomy(t.Actions, len(actions))
		for _, action := range actions {
			t.Actions = append(t.Actions, int32(action))
		}
		return id, CheckActions(actions, player, b.info.Actions)
	}
	infoset := t.Infosets[id]
	known := t.Actions[infoset.First:][:infoset.Count]
	if infoset.Parent != b.last[player] {
		return id, fmt.Errorf("%w: player %d reaches the information set %q after different choices or observations of its own",
			ErrRecall, player, game.InfosetName(s, player))
	}
	if !slices.EqualFunc(known, actions, func(a int32, b int) bool { return int(a) == b }) {
		return id, fmt.Errorf("%w: player %d has %v at %q here, and %v elsewhere", ErrActions, player, actions, game.InfosetName(s, player), known)
	}
	return id, nil
}
