package cuda

import (
	"github.com/matrixgame/matrixgame/game/poker/endgame"
	"github.com/matrixgame/matrixgame/kernels"
)

func (d *Device) Deal(g *endgame.Game, needs kernels.HoldemNeeds) (kernels.HoldemSolver, error) { return nil, nil }
