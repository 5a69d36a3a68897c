// A user's program, which .ci/install-checks builds in a module of its own.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/tensor"
)

func main() {
	games, err := tensor.Of([]float64{3, -1, -2, 1, 1, 0, 0, 1}, 2, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	result, err := engine.Solve(context.Background(), games, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f %d\n", result.Value, result.Failed())
}
