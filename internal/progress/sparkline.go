package progress

import (
	"math"
	"slices"
)

const sparks = 16

// A sparkline keeps evenly spaced values from all that it has been given, and the latest.
type sparkline struct {
	values []float64
	given  int
	halved int // times; a value stands for 2^halved of those given
}

func (s *sparkline) add(value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	if s.given>>s.halved == sparks {
		for k := range sparks / 2 {
			s.values[k] = s.values[2*k+1]
		}
		s.halved++
	}
	s.values = append(s.values[:s.given>>s.halved], value)
	s.given++
}

// String has a logarithmic scale if all values are above 0.
func (s *sparkline) String() string {
	if len(s.values) == 0 {
		return ""
	}
	scale := math.Log
	low, high := slices.Min(s.values), slices.Max(s.values)
	if low <= 0 {
		scale = func(x float64) float64 { return x / 2 } // the span must not overflow
	}
	levels, line := []rune("▁▂▃▄▅▆▇█"), make([]rune, len(s.values))
	for k, value := range s.values {
		line[k] = levels[0]
		if span := scale(high) - scale(low); span > 0 {
			line[k] = levels[int(math.Round((scale(value)-scale(low))/span*7))]
		}
	}
	return string(line)
}
