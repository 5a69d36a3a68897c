package large

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/matrixgame/matrixgame/game/tree"
	"github.com/matrixgame/matrixgame/kernels"
)

// A matcher is regret matching by any rule.
type matcher struct {
	*view
	rule                  kernels.Rule
	done                  int
	count                 float64 // of the iterations, discounted as regret is
	regret, current, sums [2][]float64
}

func newMatcher(v *view, rule kernels.Rule) *matcher {
	m := &matcher{view: v, rule: rule}
	for player, list := range v.lists {
		m.current[player] = gather(v.at.Play[player], list)
		m.regret[player], m.sums[player] = make([]float64, len(list)), make([]float64, len(list))
	}
	return m
}

func (m *matcher) answer(player int) { m.at.set(player, m.lists[player], m.sums[player]) }

func (*matcher) rest() {}

func (m *matcher) resume(old [2][]int32, moved bool) error {
	for player, list := range m.lists {
		if moved {
			for _, vector := range []*[]float64{&m.regret[player], &m.current[player], &m.sums[player]} {
				*vector = carry(*vector, old[player], list)
			}
			tree.Normalise(m.current[player])
		}
		for k, action := range list {
			m.sides[player].shift[k] = float32(m.current[player][k] - m.at.Play[player][action])
		}
	}
	return nil
}

func (m *matcher) iterate() error {
	m.done++
	step := m.rule(float64(m.done))
	m.count = (m.count + 1) * step.Positive
	for player := range 2 {
		if err := m.multiply(player); err != nil {
			return err
		}
		m.move(player, &step)
	}
	return nil
}

func (m *matcher) move(player int, step *kernels.Step) {
	s, sign, regret, current, sums := &m.sides[player], signs[player], m.regret[player], m.current[player], m.sums[player]
	expected, _ := m.sweep(player, func(from, to int) (sum, _ float64) {
		for k := from; k < to; k++ {
			sum += current[k] * (float64(s.base[k]) + sign*float64(s.change[k]))
		}
		return sum, 0
	})
	mass, _ := m.sweep(player, func(from, to int) (sum, _ float64) {
		for k := from; k < to; k++ {
			var weight float64
			regret[k], weight = step.Update(regret[k], float64(s.base[k])+sign*float64(s.change[k])-expected)
			current[k] = positive(weight)
			sum += current[k]
		}
		return sum, 0
	})
	if mass == 0 {
		floats.AddConst(1, current)
		mass = float64(len(current))
	}
	m.sweep(player, func(from, to int) (_, _ float64) {
		inverse, anchor, list := 1/mass, m.at.Play[player], m.lists[player]
		for k := from; k < to; k++ {
			current[k] *= inverse
			sums[k] += step.Weight * current[k]
			s.shift[k] = float32(current[k] - anchor[list[k]])
		}
		return 0, 0
	})
}

// positive is a max with 0 that has no branch.
func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }
