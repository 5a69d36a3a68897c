package random

import (
	"context"
	"fmt"

	"github.com/matrixgame/matrixgame/internal/parallel"
)

//go:generate go run -C ../../kernels/cpu/gen/random . -out ../../../../game/random/fill_amd64.s -stubs ../../../../game/random/stubs_amd64.go -pkg random

// Seed is the seed that gives the batch, if no game has been read from it.
func (s *Source) Seed() (seed uint64, unread bool) { return s.seed, s.next == 0 }

// A Part is some games in a row of the batch with a seed. It is a source for engine.SolveStream.
type Part struct {
	First, Games, Rows, Cols int
	Seed                     uint64
	Threads                  int // as in a Source

	done int
}

// Shape is the number of games and the size of each.
func (p *Part) Shape() (games, rows, cols int) { return p.Games, p.Rows, p.Cols }

// Read is like a Source's.
func (p *Part) Read(dst []float64) error {
	cells, first := p.Rows*p.Cols, p.First+p.done
	if min(p.Rows, p.Cols, cells) < 1 || len(dst)%cells != 0 || len(dst)/cells > p.Games-p.done {
		return fmt.Errorf("cannot read %d payoffs: %d games of %d×%d are left", len(dst), p.Games-p.done, p.Rows, p.Cols)
	}
	p.done += len(dst) / cells
	return parallel.For(context.Background(), p.Threads, len(dst)/cells, 1+(1<<18)/cells, func(_, from, to int) error {
		if fillWide(dst[from*cells:to*cells], cells, p.Seed, first+from) {
			return nil
		}
		s := Source{games: first + to, rows: p.Rows, cols: p.Cols, seed: p.Seed, next: first + from}
		return s.Read(dst[from*cells : to*cells])
	})
}
