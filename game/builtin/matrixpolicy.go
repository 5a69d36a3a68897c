package builtin

import "github.com/matrixgame/matrixgame/game"

// MatrixPolicy returns the policy that plays a pair of mixed strategies in a game from Matrix.
func MatrixPolicy(name string, row, col []float64) game.Policy {
	policy := game.Policy{Game: name}
	g, _ := Matrix(name, 1, 1, []float64{0}, nil, nil) // every matrix has the same information sets
	for player, strategy := range [][]float64{row, col} {
		mix := game.Mix{Actions: make([]int, len(strategy)), Probabilities: strategy}
		for action := range mix.Actions {
			mix.Actions[action] = action
		}
		policy.Players = append(policy.Players, map[string]game.Mix{game.InfosetName(g.Start(), player): mix})
	}
	return policy
}
