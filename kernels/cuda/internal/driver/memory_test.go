package driver

import (
	"math"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"
)

func TestOutOfMemory(t *testing.T) {
	if !library.Run(t, setting+"MEMORY=4096") {
		return
	}
	withRig(t, func(r rig) {
		p := r.alloc(3072)
		if free, total, err := r.ctx.MemInfo(); free != 1024 || total != 4096 || err != nil {
			t.Errorf("%d of %d bytes are free, %v", free, total, err)
		}
		_, err := r.ctx.Alloc(1025)
		wantIs(t, err, ErrOutOfMemory)
		must(t, r.ctx.Free(p))
		wantError(t, r.ctx.Free(p), "INVALID_VALUE", "not a device allocation")
		r.alloc(4096)
	})
}

func TestInjectedAllocationFailure(t *testing.T) {
	if !library.Run(t, setting+"FAIL_ALLOC=2") {
		return
	}
	withRig(t, func(r rig) {
		r.alloc(8)
		_, err := r.ctx.AllocHost(8)
		wantIs(t, err, ErrOutOfMemory)
		r.alloc(8)
	})
}

func TestEmptyAndNegativeSizes(t *testing.T) {
	if !library.Run(t) {
		return
	}
	withRig(t, func(r rig) {
		p := r.alloc(0)
		host, err := r.ctx.AllocHost(0)
		for _, err := range []error{
			err, r.stream.Upload(p, host), r.stream.Download(host, p), r.stream.Zero(p, 0), r.ctx.Free(p), r.ctx.FreeHost(host),
		} {
			must(t, err)
		}
		_, err = r.ctx.Alloc(-1)
		wantError(t, err, "INVALID_VALUE", "-1 bytes")
		_, err = r.ctx.AllocHost(-1)
		wantError(t, err, "INVALID_VALUE", "-1 bytes")
		wantError(t, r.stream.Zero(p, -1), "INVALID_VALUE", "-1 bytes")
	})
}

func TestCopiesAreBounded(t *testing.T) {
	if !library.Run(t) {
		return
	}
	withRig(t, func(r rig) {
		p, host := r.alloc(100), make([]byte, 51)
		must(t, r.stream.Upload(p.Add(49), host))
		wantError(t, r.stream.Upload(p.Add(50), host), "INVALID_VALUE", "51 bytes at offset 50")
		wantError(t, r.stream.Download(host, p.Add(-1)), "INVALID_VALUE", "offset -1")
		wantError(t, r.stream.Zero(p, 101), "INVALID_VALUE", "overrun")
		must(t, r.ctx.Free(p))
		wantError(t, r.stream.Zero(p, 1), "INVALID_VALUE", "not device memory")
	})
}

func TestWorkWaitsForItsOwnStream(t *testing.T) {
	if !library.Run(t) {
		return
	}
	withRig(t, func(r rig) {
		other, err := r.ctx.NewStream()
		must(t, err)
		p, got := r.alloc(8), []float64{1}
		must(t, other.Upload(p, asBytes([]float64{7})))
		must(t, r.stream.Download(asBytes(got), p))
		if got[0] != 1 {
			t.Errorf("got %v before Sync", got[0])
		}
		must(t, r.stream.Sync())
		if !math.IsNaN(got[0]) {
			t.Errorf("got %v from fresh memory, want poison", got[0])
		}
		must(t, other.Download(asBytes(got), p))
		must(t, other.Sync())
		if got[0] != 7 {
			t.Errorf("got %v, want 7", got[0])
		}
	})
}

func TestHostCannotReadDeviceMemory(t *testing.T) {
	if !library.Run(t) {
		return
	}
	withRig(t, func(r rig) {
		// After a launch, the fault must pass through the stand-in's signal handler to Go's.
		a := args{data: r.alloc(8)}
		must(t, r.stream.Launch(r.function("ramp"), Grid{Blocks: 1, Threads: 1}, unsafe.Pointer(&a)))
		must(t, r.stream.Sync())
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() {
			if fault, ok := recover().(interface{ Addr() uintptr }); !ok || Ptr(fault.Addr()) != a.data {
				t.Errorf("got %v, want a fault at %#x", fault, a.data)
			}
		}()
		t.Log(**(**float64)(unsafe.Pointer(&a.data)))
	})
}

func TestCorruptDownloads(t *testing.T) {
	if !library.Run(t, setting+"CORRUPT=2") {
		return
	}
	withRig(t, func(r rig) {
		for _, want := range [][]float64{{0, 1, 2}, {0, 1.5, 3}, {0, 1.5, 3}} {
			got, err := r.run("ramp", Grid{Blocks: 1, Threads: 3}, 1, indices(3))
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		}
	})
}
