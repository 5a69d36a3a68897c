package tensor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/matrixgame/matrixgame/internal/atomicfile"
	"github.com/matrixgame/matrixgame/kernels/cuda"
)

// ProfileVersion is the version of a saved Profile.
const ProfileVersion = 1

// A Profile is what work costs on a machine's CPU and GPU. Where the two cross are the
// thresholds of the automatic device.
type Profile struct {
	Version   int              `json:"format_version"`
	GPU       string           `json:"gpu"` // the model measured; "" if built in
	Threads   int              `json:"threads"`
	ColdStart float64          `json:"cold_start_seconds"`
	Curves    map[Kind][]Curve `json:"curves"` // by rising size
}

// A Curve is the cost of batches of square games of one size.
type Curve struct {
	Size   int     `json:"size"`
	Points []Point `json:"points"` // by rising number of games
}

// A Point is the seconds that one batch takes, transfers included.
type Point struct {
	Games    int     `json:"games"`
	CPU      float64 `json:"cpu"`
	Pageable float64 `json:"pageable"` // on the GPU, from ordinary memory
	Pinned   float64 `json:"pinned"`
}

// BuiltInProfile is the cautious profile for a GPU that has not been measured, or for the best
// that the GPU could be if that is nil. It credits a GPU with well under half of an H100's
// speed, and one without fast float64 arithmetic with a small fraction of that.
func BuiltInProfile(gpu *cuda.Info) *Profile {
	slow := map[Kind]float64{Pivoting: 1, Matching: 1}
	if gpu != nil && !slices.Contains([]string{"7.0", "8.0", "9.0", "10.0"}, gpu.Capability) {
		slow = map[Kind]float64{Pivoting: 16, Matching: 6}
	}
	p := &Profile{Version: ProfileVersion, Threads: 1, ColdStart: 2, Curves: map[Kind][]Curve{}}
	// Seconds for one game on one thread, for one alone on the GPU, and for each more there.
	for _, cost := range []struct {
		kind            Kind
		size            int
		cpu, alone, gpu float64
	}{
		{Pivoting, 3, 4e-8, 1e-4, 1e-9}, {Pivoting, 10, 2.5e-7, 1e-4, 4e-9}, {Pivoting, 32, 4e-6, 2e-4, 6e-8},
		{Pivoting, 100, 7e-5, 6e-4, 1.5e-6}, {Pivoting, 300, 2e-3, 5e-3, 2e-4}, {Pivoting, 1000, 0.2, 4e-2, 2e-2},
		{Matching, 3, 3e-6, 2e-3, 2e-8}, {Matching, 10, 1e-5, 2e-3, 6e-8}, {Matching, 32, 3e-5, 2e-3, 4e-7},
		{Matching, 100, 1e-4, 2e-3, 3e-6}, {Matching, 300, 1e-3, 1e-2, 3e-4}, {Matching, 1000, 2e-2, 3e-2, 1e-2},
	} {
		const busRate = 1e10 // bytes a second
		each := max(cost.gpu*slow[cost.kind], float64(8*(cost.size*cost.size+2*cost.size+3))/busRate)
		curve := Curve{Size: cost.size}
		for games := 1; games <= 1<<20; games *= 4 {
			onGPU := cost.alone*slow[cost.kind] + float64(games-1)*each
			curve.Points = append(curve.Points, Point{games, float64(games) * cost.cpu, onGPU, onGPU})
		}
		p.Curves[cost.kind] = append(p.Curves[cost.kind], curve)
	}
	return p
}

// ProfileFor is the saved profile if that was measured on this model of GPU, and else the
// built-in one.
func ProfileFor(gpu cuda.Info) *Profile {
	if p, err := LoadProfile(); err == nil && p.GPU == gpu.Model {
		return p
	}
	return BuiltInProfile(&gpu)
}

// Estimate is the seconds that a job takes on so many threads of the CPU, and on a running GPU.
func (p *Profile) Estimate(job Job, threads int, pinned bool) (onCPU, onGPU float64) {
	g := job.Games
	short, long := float64(min(g.Rows, g.Cols)), float64(max(g.Rows, g.Cols))
	// A lopsided game counts as the square one with as much work on the CPU, and as a larger
	// one on the GPU, whose kernels like squares.
	cpuSize, gpuSize, power := math.Cbrt(short*short*long), math.Sqrt(short*long), 3.0
	if job.Kind == Matching {
		cpuSize, gpuSize, power = math.Sqrt(short*long), math.Cbrt(short*long*long), 2
	}
	curves, games := p.Curves[job.Kind], float64(max(g.Count, 1))
	seconds := func(size float64, of func(Point) float64) float64 {
		return interpolate(curves, size, power, func(c Curve) float64 { return float64(c.Size) }, func(c Curve) float64 {
			return interpolate(c.Points, games, 1, func(p Point) float64 { return float64(p.Games) }, of)
		})
	}
	onCPU = seconds(cpuSize, func(p Point) float64 { return p.CPU }) * min(games, float64(p.Threads)) / min(games, float64(threads))
	onGPU = seconds(gpuSize, func(p Point) float64 {
		if pinned {
			return p.Pinned
		}
		return p.Pageable
	})
	if job.Effort > 0 {
		// Less effort does not shorten the transfers.
		onCPU, onGPU = onCPU*job.Effort, onGPU*max(job.Effort, 1)
	}
	return onCPU, onGPU
}

// interpolate draws straight lines between the logarithms of samples. It is level below the
// first, and grows with the given power beyond the last.
func interpolate[S any](samples []S, at, power float64, x, y func(S) float64) float64 {
	k := slices.IndexFunc(samples, func(s S) bool { return x(s) >= at })
	switch k {
	case 0:
		return y(samples[0])
	case -1:
		last := samples[len(samples)-1]
		return y(last) * math.Pow(at/x(last), power)
	}
	below, above := samples[k-1], samples[k]
	low := y(below)
	return low * math.Pow(y(above)/low, math.Log(at/x(below))/math.Log(x(above)/x(below)))
}

// Threshold is the least batch, to within a few percent, from which on the GPU saves more than
// the given seconds on square games in ordinary memory. It is 0 if there is none.
func (p *Profile) Threshold(kind Kind, size, threads int, seconds float64) int {
	job, least := Job{Kind: kind}, 0
	job.Games.Rows, job.Games.Cols = size, size
	for job.Games.Count = 1 << 30; job.Games.Count > 0; job.Games.Count -= 1 + job.Games.Count/32 {
		if onCPU, onGPU := p.Estimate(job, threads, false); onCPU-onGPU <= seconds {
			break
		}
		least = job.Games.Count
	}
	return least
}

func (p *Profile) check() error {
	if p.Version != ProfileVersion {
		return fmt.Errorf("the profile has format version %d, and this release reads %d", p.Version, ProfileVersion)
	}
	sound := p.Threads > 0 && p.ColdStart >= 0 && len(p.Curves[Pivoting]) > 0 && len(p.Curves[Matching]) > 0
	for _, curves := range p.Curves {
		size := 0
		for _, curve := range curves {
			sound, size = sound && curve.Size > size && len(curve.Points) > 0, curve.Size
			games := 0
			for _, point := range curve.Points {
				sound, games = sound && point.Games > games && min(point.CPU, point.Pageable, point.Pinned) > 0, point.Games
			}
		}
	}
	if !sound {
		return errors.New("the profile needs threads, and for each kind of work rising sizes and batches with positive times")
	}
	return nil
}

// ProfilePath is where this user's profile is saved.
func ProfilePath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "matrixgame", "crossover.json"), err
}

// LoadProfile reads the saved profile.
func LoadProfile() (*Profile, error) {
	path, err := ProfilePath()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := new(Profile)
	if err = json.Unmarshal(data, p); err == nil {
		err = p.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Save makes p the profile of this user's automatic devices.
func (p *Profile) Save(ctx context.Context) error {
	path, err := ProfilePath()
	if err = errors.Join(err, p.check()); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(ctx, path, func(w io.Writer) error { return json.NewEncoder(w).Encode(p) })
}
