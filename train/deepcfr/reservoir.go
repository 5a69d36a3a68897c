package deepcfr

import (
	"math"
	"math/rand/v2"

	"github.com/matrixgame/matrixgame/format/checkpoint"
	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/train"
)

// A reservoir holds samples from the whole run in a fixed number of rows, one for each information
// set, whose targets are the weighted mean of its samples.
//
// Once it is full, a new set meets one of the lighter rows. One of the two stays, with a chance in
// proportion to its weight, and takes the weight of both. So every set's weight and weighted targets are
// right in expectation, however long ago its samples came, and those that are met often are exact.
type reservoir struct {
	memory  *nn.Memory
	rows    map[uint64]int32 // by the hash of a key
	hashes  []uint64         // [row]
	weights []float64        // [row]
	tally   []float64        // the weight of all rows, and the row that a new set meets next

	// The changes of one call.
	changes []change
	touched []int
	places  map[int]int // of each row in touched
	staged  nn.Samples
	list    []int32
}

// A change moves a row's targets toward an arrival's, by a share that is 1 if it takes the row over.
type change struct {
	place, arrival int
	share          float64
}

// An arrival is some samples of one information set.
type arrival struct {
	hash            uint64
	count           float64
	features, legal []float32
	targets         []float32 // their mean
}

// reservoirBytes is what a row takes on the host, beside its sample.
const reservoirBytes = 64

func newReservoir(memory *nn.Memory) *reservoir {
	return &reservoir{memory: memory, rows: map[uint64]int32{}, tally: make([]float64, 2), places: map[int]int{}}
}

func (r *reservoir) len() int { return len(r.hashes) }

func (r *reservoir) empty() {
	clear(r.rows)
	clear(r.tally)
	r.hashes, r.weights = r.hashes[:0], r.weights[:0]
}

// add takes in arrivals, each sample of which has the given weight.
func (r *reservoir) add(arrivals []arrival, weight float64, random *rand.Rand) error {
	r.changes, r.touched = r.changes[:0], r.touched[:0]
	clear(r.places)
	for k, a := range arrivals {
		row, share := r.admit(a.hash, weight*a.count, random)
		place, known := r.places[row]
		if !known {
			place, r.places[row], r.touched = len(r.touched), len(r.touched), append(r.touched, row)
		}
		r.changes = append(r.changes, change{place, k, share})
	}

	shape, s, count := r.memory.Shape(), &r.staged, len(r.touched)
	s.Features, s.Weights = kernels.Resized(s.Features, count*shape.Inputs), kernels.Resized(s.Weights, count)
	s.Targets, s.Legal = kernels.Resized(s.Targets, count*shape.Outputs), kernels.Resized(s.Legal, count*shape.Outputs)
	if err := r.memory.Read(r.touched, *s); err != nil {
		return err
	}
	for _, c := range r.changes {
		a, targets := arrivals[c.arrival], s.Targets[c.place*shape.Outputs:][:shape.Outputs]
		if c.share == 1 {
			copy(s.Features[c.place*shape.Inputs:], a.features)
			copy(s.Legal[c.place*shape.Outputs:], a.legal)
		}
		for action, old := range targets {
			targets[action] = float32((1-c.share)*float64(old) + c.share*float64(a.targets[action]))
		}
	}
	for place, row := range r.touched {
		s.Weights[place] = float32(math.Sqrt(r.weights[row]))
	}
	return r.memory.Write(r.touched, *s)
}

func (r *reservoir) admit(hash uint64, weight float64, random *rand.Rand) (row int, share float64) {
	r.tally[0] += weight
	if known, ok := r.rows[hash]; ok {
		r.weights[known] += weight
		return int(known), weight / r.weights[known]
	}
	if row = r.len(); row < r.memory.Capacity() {
		r.rows[hash], r.hashes, r.weights = int32(row), append(r.hashes, hash), append(r.weights, weight)
		return row, 1
	}
	// At least half of the rows are no more than twice the mean.
	for row = int(r.tally[1]); r.weights[row] > 2*r.tally[0]/float64(r.len()); {
		row = (row + 1) % r.len()
	}
	r.tally[1] = float64((row + 1) % r.len())
	if r.weights[row] += weight; random.Float64()*r.weights[row] >= weight {
		return row, 0
	}
	delete(r.rows, r.hashes[row])
	r.rows[hash], r.hashes[row] = int32(row), hash
	return row, 1
}

// draws lists about so many rows, from a point in [0, 1) on, or nothing if one batch holds them all.
//
// A row's weight is split evenly between how often it is drawn and how much it then counts. Were rows
// drawn alike, the few that bear most of the weight would seldom be in a batch. When every step takes
// every row, the square root alone shares the network's accuracy out more evenly.
func (r *reservoir) draws(count, batch int, point float64) []int32 {
	if r.len() <= batch {
		return nil
	}
	total := 0.0
	for _, weight := range r.weights {
		total += math.Sqrt(weight)
	}
	r.list = r.list[:0]
	for row, weight := range r.weights {
		for point += math.Sqrt(weight) * (float64(count) / total); point >= 1; point-- {
			r.list = append(r.list, int32(row))
		}
	}
	return r.list
}

// keep is train.Trainer's Checkpoint.
func (r *reservoir) keep(arrays checkpoint.Arrays, name string) (restore func() error, err error) {
	arrays[name+"/hashes"], arrays[name+"/totals"], arrays[name+"/tally"] = checkpoint.Of(&r.hashes), checkpoint.Of(&r.weights), checkpoint.Of(&r.tally)
	refill, err := train.Keep(arrays, name, r.memory, r.len())
	return func() error {
		count, err := refill()
		if err == nil && (count != r.len() || len(r.weights) != count || len(r.tally) != 2 || !(r.tally[1] >= 0 && r.tally[1] < float64(max(count, 1)))) {
			return train.ErrMisfit
		}
		for row, hash := range r.hashes {
			r.rows[hash] = int32(row)
		}
		return err
	}, err
}
