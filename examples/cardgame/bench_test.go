package main

import (
	"flag"
	"fmt"
	"io"
	"testing"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/format/gambit"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
)

var (
	iterations = flag.Int("iterations", 1000, "the iterations of a solve in BenchmarkSwap")
	efg        = flag.String("efg", "", "a Gambit file in which BenchmarkSwap saves its game")
)

// BenchmarkSwap compiles the rules and runs CFR+. The flag -cpu sets the threads.
func BenchmarkSwap(b *testing.B) {
	for _, cards := range []int{8, 27} {
		b.Run(fmt.Sprint("cards=", cards), func(b *testing.B) {
			var err error
			g := Swap{Cards: cards, Price: 0.5}
			if *efg != "" {
				err = atomicfile.Write(b.Context(), *efg, func(w io.Writer) error {
					_, err := gambit.Write(b.Context(), w, g)
					return err
				})
			}
			opts := engine.GameOptions{Options: engine.Options{Method: engine.RMPlus, Iterations: *iterations}}
			for err == nil && b.Loop() {
				_, err = engine.SolveGame(b.Context(), g, opts)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
