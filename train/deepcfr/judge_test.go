package deepcfr

import (
	"testing"
	"time"
)

func TestScoresTakeASmallShareOfARun(t *testing.T) {
	const cost = 14 * time.Second
	for budget, want := range map[time.Duration]int{45 * time.Second: 0, 3 * time.Minute: 1, 10 * time.Minute: 3, 30 * time.Minute: 6, 10 * time.Hour: 80} {
		j, now := judge{budget: budget, cost: cost}, time.Duration(0)
		for ; now < budget; now += time.Second {
			if j.due(now) {
				now += cost
				j.scores, j.last = j.scores+1, now
			}
		}
		if j.affordable(now) {
			j.scores++
		}
		if j.scores != want || time.Duration(j.scores)*cost > budget/8 {
			t.Errorf("%d scores in %v, want %d", j.scores, budget, want)
		}
	}
}
