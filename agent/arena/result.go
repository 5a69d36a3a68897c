package arena

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Result is how one agent has done.
type Result struct {
	// Mean is its payoff a game, and CI95 is half the width of a 95% confidence interval around that. It is
	// NaN if there was too little play to tell.
	Mean, CI95 float64
	Across     Across
	// OtherMean and OtherCI95 are the same for its opponents.
	OtherMean, OtherCI95 float64
	Record
}

// A Record counts games. A player wins one if it gets more than each other player, and draws if it gets as
// much as the best of them.
type Record struct {
	Wins   int `json:"wins"`
	Draws  int `json:"draws"`
	Losses int `json:"losses"`
}

// Count adds a game of one player.
func (r *Record) Count(payoffs []float64, player int) {
	best := math.Inf(-1)
	for other, payoff := range payoffs {
		if other != player {
			best = max(best, payoff)
		}
	}
	switch own := payoffs[player]; {
	case own > best:
		r.Wins++
	case own == best:
		r.Draws++
	default:
		r.Losses++
	}
}

func (r *Record) merge(other Record) {
	r.Wins, r.Draws, r.Losses = r.Wins+other.Wins, r.Draws+other.Draws, r.Losses+other.Losses
}

// Across says what a confidence interval takes to be independent.
type Across string

const (
	// Games are independent if no agent learns.
	Games Across = "games"
	// Matches always are.
	Matches Across = "matches"
	// Blocks of consecutive games stand in for them in a single match of learners, and give a rough interval.
	Blocks Across = "blocks"
)

// Played is the number of games.
func (r *Record) Played() int { return r.Wins + r.Draws + r.Losses }

// reversed is the opponent's result, in a game of two players.
func (r Result) reversed() Result {
	return Result{r.OtherMean, r.OtherCI95, r.Across, r.Mean, r.CI95, Record{r.Losses, r.Draws, r.Wins}}
}

// Pool returns the result of an agent's independent duels together.
func Pool(results []Result) Result {
	var all Result
	for _, r := range results {
		all.merge(r.Record)
		if all.Across == "" || r.Across != Games {
			all.Across = r.Across
		}
	}
	for _, r := range results {
		weight := float64(r.Played()) / float64(all.Played())
		all.Mean, all.CI95 = all.Mean+weight*r.Mean, math.Hypot(all.CI95, weight*r.CI95)
		all.OtherMean, all.OtherCI95 = all.OtherMean+weight*r.OtherMean, math.Hypot(all.OtherCI95, weight*r.OtherCI95)
	}
	return all
}

// moments follow an agent's payoffs and its opponents' by Welford's sums, which lose nothing to an offset.
type moments struct {
	count         float64
	mean, squares [2]float64
}

func (m *moments) merge(other moments) {
	if other.count == 0 {
		return
	}
	share := other.count / (m.count + other.count)
	for k := range m.mean {
		step := other.mean[k] - m.mean[k]
		m.mean[k] += step * share
		m.squares[k] += other.squares[k] + step*m.count*step*share
	}
	m.count += other.count
}

// A tally is of some games of one match.
type tally struct {
	Record
	seats []moments
}

func (t *tally) add(payoffs []float64, seat int) {
	others := 0.0
	for player, payoff := range payoffs {
		if player != seat {
			others += payoff
		}
	}
	t.Count(payoffs, seat)
	t.seats[seat].merge(moments{count: 1, mean: [2]float64{payoffs[seat], others / float64(len(payoffs)-1)}})
}

func (d *duel) sum(tallies []tally) Result {
	r, seats := Result{Across: Games}, make([]moments, d.players)
	var all, parts moments
	for _, t := range tallies {
		var part moments
		for seat, m := range t.seats {
			part.merge(m)
			seats[seat].merge(m)
		}
		all.merge(part)
		parts.merge(moments{count: 1, mean: part.mean})
		r.merge(t.Record)
	}
	if !d.independent {
		if r.Across, seats = Matches, []moments{parts}; d.Matches == 1 {
			r.Across = Blocks
		}
	}
	r.Mean, r.OtherMean = all.mean[0], all.mean[1]
	r.CI95, r.OtherCI95 = halfWidth(seats, 0), halfWidth(seats, 1)
	return r
}

// halfWidth is Student's interval for a mean over strata. Seats are taken in turn, so the difference between
// them is no noise.
func halfWidth(strata []moments, k int) float64 {
	count, squares, freedom := 0.0, 0.0, 0.0
	for _, m := range strata {
		count, squares, freedom = count+m.count, squares+m.squares[k], freedom+max(0, m.count-1)
	}
	if freedom == 0 {
		return math.NaN()
	}
	const normal = 1e6 // degrees of freedom beyond which the quantile stays put
	return distuv.StudentsT{Sigma: 1, Nu: min(freedom, normal)}.Quantile(0.975) * math.Sqrt(squares/freedom/count)
}
