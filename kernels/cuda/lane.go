package cuda

import (
	"cmp"
	"errors"
	"math/bits"
	"unsafe"

	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

// A lane is a stream and the memory for one chunk, on the device and pinned on the host. One
// goroutine takes a chunk through it from end to end.
type lane struct {
	stream      *driver.Stream
	device      driver.Ptr
	deviceBytes int
	staging     []byte
	stepsOf     *job // the running job, once the lane has its steps
}

func (l *lane) holds(j *job) bool {
	return l.stream != nil && l.deviceBytes >= j.deviceBytes && len(l.staging) >= j.stagingBytes
}

// generous adds up to a quarter, so that jobs of slowly growing size seldom allocate.
func generous(bytes int) int { return roundUp(bytes, max(1, 1<<bits.Len(uint(bytes))/8)) }

func (l *lane) grow(c *driver.Context, j *job) (err error) {
	if l.stream == nil {
		if l.stream, err = c.NewStream(); err != nil {
			return err
		}
	}
	if l.deviceBytes < j.deviceBytes {
		old := l.device
		l.device, l.deviceBytes = 0, 0
		if err := c.Free(old); err != nil {
			return err
		}
		if l.device, err = c.Alloc(generous(j.deviceBytes)); err != nil {
			return err
		}
		l.deviceBytes = generous(j.deviceBytes)
	}
	if len(l.staging) < j.stagingBytes {
		old := l.staging
		l.staging = nil
		if err := c.FreeHost(old); err != nil {
			return err
		}
		l.staging, err = c.AllocHost(generous(j.stagingBytes))
	}
	return err
}

func (l *lane) release(c *driver.Context) error {
	if l.stream == nil {
		return nil
	}
	return errors.Join(l.stream.Destroy(), c.Free(l.device), c.FreeHost(l.staging))
}

// solve runs a job on games from up to, but not including, to.
func (l *lane) solve(j *job, from, to int) error {
	args := j.args
	args.games = int32(to - from)
	args.steps, args.counters, args.scratch = l.device.Add(j.stepsAt), l.device.Add(j.countersAt), l.device.Add(j.scratchAt)
	for k, a := range j.arrays {
		if a.stride > 0 {
			args.arrays[k] = l.device.Add(a.onDevice)
		}
	}
	if j.games.Host == nil && j.games.Pick == nil {
		args.arrays[payoffArray] = args.arrays[payoffArray].Add(from * j.games.Stride())
	}

	err := l.upload(j, &args, from, to)
	if j.launches[0].blocks > 1 {
		j.together.Lock()
		defer j.together.Unlock()
	}
	if err == nil {
		err = l.launch(j, &args)
	}
	for k, a := range j.arrays {
		if a.down && err == nil {
			err = l.stream.Download(l.hostSide(a, from, to), args.arrays[k])
		}
	}
	for _, a := range j.arrays {
		if a.staged && !a.up {
			touch(a.host[from*a.stride : to*a.stride])
		}
	}
	// Even after a failure, nothing may be left that still uses the caller's memory.
	if err = cmp.Or(err, l.stream.Sync()); err != nil {
		return err
	}
	for _, a := range j.arrays {
		if a.down && a.staged {
			copy(a.host[from*a.stride:], l.hostSide(a, from, to))
		}
	}
	return nil
}

// touch takes the page faults of fresh memory for answers while the GPU is still at work on them.
func touch(memory []byte) {
	const page = 4096
	for at := 0; at < len(memory); at += page {
		memory[at] = 0
	}
}

// hostSide is the memory that the copy engine reads or writes for a chunk of an array.
func (l *lane) hostSide(a array, from, to int) []byte {
	if a.staged {
		return l.staging[a.inStaging:][:(to-from)*a.stride]
	}
	return a.host[from*a.stride : to*a.stride]
}

// relay uploads runs of bytes, each at its start in an array, through the array's staging. If that is
// too small for all, it fills one half while the other is on its way.
func (l *lane) relay(a array, dst driver.Ptr, runs, run int, start func(k int) int) error {
	room, total := l.staging[a.inStaging:][:a.stagingBytes], runs*run
	piece := total
	if total > len(room) {
		piece = len(room) / 2
	}
	for sent := 0; sent < total; sent += piece {
		half := room[sent/piece%2*piece:][:min(piece, total-sent)]
		for at := sent; at < sent+len(half); {
			at += copy(half[at-sent:], a.host[start(at/run):][at%run:run])
		}
		if sent > 0 {
			if err := l.stream.Sync(); err != nil {
				return err
			}
		}
		if err := l.stream.Upload(dst.Add(sent), half); err != nil {
			return err
		}
	}
	return nil
}

func (l *lane) upload(j *job, args *arguments, from, to int) (err error) {
	for k, a := range j.arrays {
		switch {
		case !a.up:
		case k == payoffArray && j.games.Pick != nil:
			err = l.relay(a, args.arrays[k], to-from, a.stride, func(game int) int { return j.games.Start(from + game) })
		case a.staged:
			err = l.relay(a, args.arrays[k], 1, (to-from)*a.stride, func(int) int { return from * a.stride })
		default:
			err = l.stream.Upload(args.arrays[k], l.hostSide(a, from, to))
		}
		if err != nil {
			return err
		}
	}
	if l.stepsOf == j {
		return nil
	}
	l.stepsOf = j
	// From pageable memory the driver may first wait for the payoffs to arrive.
	steps := l.staging[j.stepsInStaging:][:len(j.steps)]
	copy(steps, j.steps)
	return l.stream.Upload(args.steps, steps)
}

func (l *lane) launch(j *job, args *arguments) error {
	for _, each := range j.launches {
		if each.loops {
			bytes := counterBytes
			if each.blocks > 1 { // no box may hold an earlier launch's posts
				bytes = j.deviceBytes - j.countersAt
			}
			if err := l.stream.Zero(args.counters, bytes); err != nil {
				return err
			}
		}
		args.teamBytes, args.blocks = int64(each.teamBytes), int32(each.blocks)
		if err := l.stream.Launch(each.function, each.grid(int(args.games)), unsafe.Pointer(args)); err != nil {
			return err
		}
	}
	return nil
}
