package cpu

import (
	"github.com/matrixgame/matrixgame/game/poker/endgame"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/dealer"
	"github.com/matrixgame/matrixgame/kernels/cpu/internal/hands"
)

// Deal implements kernels.HoldemDevice.
func (d *Device) Deal(g *endgame.Game, needs kernels.HoldemNeeds) (kernels.HoldemSolver, error) {
	s := dealer.Plan(hands.For(d.set.Name), g, needs, d.threads)
	s.Allocate()
	return s, nil
}

// HoldemBytes is the memory that Deal would take.
func (d *Device) HoldemBytes(g *endgame.Game, needs kernels.HoldemNeeds) int {
	return dealer.Plan(hands.For(d.set.Name), g, needs, d.threads).Bytes()
}
