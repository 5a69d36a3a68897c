package tensor

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/matrixgame/matrixgame/kernels"
	"github.com/matrixgame/matrixgame/kernels/cpu"
)

const Auto = "auto"

var ErrDeviceName = errors.New("a device is auto, cpu, cuda or cuda:N")

type Device struct {
	cpu    *cpu.Device
	closed atomic.Bool
}

func Open(name string, threads int) (*Device, error) {
	if name != Auto && name != "cpu" {
		return nil, fmt.Errorf("device %q: %w", name, ErrDeviceName)
	}
	host, err := cpu.New(os.Getenv("MATRIXGAME_ISA"), threads)
	return &Device{cpu: host}, err
}

func (d *Device) Close() error         { d.closed.Store(true); return nil }
func (d *Device) Threads() int         { return d.cpu.Threads() }
func (d *Device) home() kernels.Device { return d.cpu }

type Job struct {
	Games  kernels.Games
	Kind   Kind
	Serial bool
}

type Kind string

const (
	Pivoting Kind = "pivot"
	Matching Kind = "regret"
	Precise  Kind = "regret64"
	Checking Kind = "certify"
)

type Run struct {
	Device   kernels.Device
	Host     *cpu.Device
	Setup    time.Duration
	Fallback error
}

func (d *Device) Start(job Job) (*Run, error) {
	host := d.cpu
	if job.Serial {
		host = host.WithThreads(1)
	}
	return &Run{Device: host, Host: host}, nil
}
func (r *Run) OnGPU() bool                             { return false }
func (r *Run) Do(f func(kernels.Device) error) error { return f(r.Device) }
