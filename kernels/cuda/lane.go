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

// hostSide is the memory that the copy engine reads or writes for a chunk of an array.
func (l *lane) hostSide(a array, from, to int) []byte {
	if a.staged {
		return l.staging[a.inStaging:][:(to-from)*a.stride]
	}
	return a.host[from*a.stride : to*a.stride]
}

func (l *lane) upload(j *job, args *arguments, from, to int) error {
	for k, a := range j.arrays {
		if !a.up {
			continue
		}
		// A run is games that lie side by side.
		run, start := to-from, func(game int) int { return game * a.stride }
		if k == payoffArray && j.games.Pick != nil {
			run, start = 1, j.games.Start
		}
		for game := from; game < to; game += run {
			src, offset := a.host[start(game):][:run*a.stride], (game-from)*a.stride
			if a.staged {
				copy(l.staging[a.inStaging+offset:], src)
			} else if err := l.stream.Upload(args.arrays[k].Add(offset), src); err != nil {
				return err
			}
		}
		if a.staged {
			if err := l.stream.Upload(args.arrays[k], l.hostSide(a, from, to)); err != nil {
				return err
			}
		}
	}
	if l.stepsOf == j {
		return nil
	}
	l.stepsOf = j
	return l.stream.Upload(args.steps, j.steps)
}

func (l *lane) launch(j *job, args *arguments) error {
	for _, each := range j.launches {
		if each.loops {
			if err := l.stream.Zero(args.counters, j.scratchAt-j.countersAt); err != nil {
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
