package cuda

import (
	"context"

	"github.com/matrixgame/matrixgame/kernels"
)

// samples implements kernels.Samples. Its buffer has a chunk's picks and records, through which
// all copies pass, and then the samples.
type samples struct {
	*buffer
	chunk int // rows
	args  netArguments
	last  map[int32]int // the latest record of a chunk for each row
}

// NewSamples implements kernels.NetworkDevice.
func (d *Device) NewSamples(capacity, width int) (kernels.Samples, error) {
	const chunkBytes = 2 << 20
	s := &samples{chunk: max(1, min(capacity, chunkBytes/(4*(width+1)))), last: map[int32]int{}}
	staged := 4 * s.chunk * (width + 1)
	err := d.exclusively(context.Background(), func() (err error) {
		s.buffer, err = d.zeroed(staged+4*capacity*width, staged)
		return d.settle(err)
	})
	if err != nil {
		return nil, err
	}
	s.args.picks = s.ptr
	s.args.in = netSlot{s.ptr.Add(4 * s.chunk), int32(width), int32(width)}
	s.args.samples = netSlot{s.ptr.Add(staged), int32(width), int32(width)}
	return s, nil
}

func (s *samples) Write(rows []int, records []float32) error {
	d := s.device
	return s.eachChunk("nn_write", rows, records, func(picks []int32, records []byte, launch *netLaunch) error {
		clear(s.last)
		for k, row := range picks {
			if earlier, ok := s.last[row]; ok {
				picks[earlier] = -1
			}
			s.last[row] = k
		}
		copy(s.host[4*s.chunk:], records)
		if err := d.control.Upload(s.ptr, s.host[:4*s.chunk+len(records)]); err != nil {
			return err
		}
		return d.queueNet(launch)
	})
}

func (s *samples) Read(rows []int, records []float32) error {
	d := s.device
	return s.eachChunk("nn_read", rows, records, func(picks []int32, records []byte, launch *netLaunch) error {
		if err := d.control.Upload(s.ptr, kernels.Bytes(picks)); err != nil {
			return err
		}
		if err := d.queueNet(launch); err != nil {
			return err
		}
		return d.control.Download(records, s.args.in.cells)
	})
}

func (s *samples) eachChunk(kernel string, rows []int, records []float32, move func(picks []int32, records []byte, launch *netLaunch) error) error {
	width := int(s.args.in.width)
	return s.device.using(context.Background(), s.buffer, func() error {
		for from := 0; from < len(rows); from += s.chunk {
			picks := kernels.View[int32](s.host)[:min(s.chunk, len(rows)-from)]
			for k := range picks {
				picks[k] = int32(rows[from+k])
			}
			s.args.rows = int32(len(picks))
			launch := warpEach(kernel, s.args)
			if err := s.device.settle(move(picks, kernels.Bytes(records[from*width:][:len(picks)*width]), &launch)); err != nil {
				return err
			}
		}
		return nil
	})
}
