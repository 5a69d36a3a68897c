package builtin_test

import (
	"fmt"
	"log"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/game/builtin"
)

func ExampleLoad() {
	g, err := builtin.Load("leduc_poker(raise1=3)")
	if err != nil {
		log.Fatal(err)
	}
	s := g.Start()
	for _, action := range []int{0, 5, 2} { // two cards and a raise
		s.Play(action)
	}
	fmt.Println(s.(game.Displayer).View(1))
	fmt.Println(game.InfosetName(s, 1))
	// Output:
	// Your card: Kh
	// Round 1: Raise
	// Pot: 5, of which you put in 1
	// [Observer: 1][Private: 5][Round 1][Player: 1][Pot: 4][Money: 97 99][Round1: 2][Round2: ]
}

func ExampleSweep() {
	games, err := builtin.Sweep("patrol(detection=0.5:1:3)")
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range games {
		fmt.Println(g.Info().Name)
	}
	// Output:
	// patrol(detection=0.5)
	// patrol(detection=0.75)
	// patrol(detection=1)
}
