package driver

import (
	"cmp"
	"unsafe"
)

// Graph is a sequence of work that is queued again by one call, and with shorter gaps between
// its kernels. Their arguments are fixed, so whatever varies must be read from device memory.
// The memory and the modules that it uses must outlast its replays.
type Graph struct {
	driver *Driver
	handle uintptr
}

// Record returns what queue puts on the stream, and runs none of it. queue may call the stream's
// Launch, Zero and Copy, and must not allocate, free, load a module or wait.
//
// It uses stream capture, whose calls take only handles: the structs that describe a graph's
// nodes differ between drivers.
func (s *Stream) Record(queue func() error) (_ *Graph, err error) {
	if err := s.driver.call(cuStreamBeginCapture, s.handle, captureThreadLocal); err != nil {
		return nil, err
	}
	s.recording = true
	queued := queue()
	s.recording = false

	var template, handle uintptr
	ended := s.driver.call(cuStreamEndCapture, s.handle, uintptr(unsafe.Pointer(&template)))
	if err = cmp.Or(queued, ended); err == nil {
		err = s.driver.call(cuGraphInstantiate, uintptr(unsafe.Pointer(&handle)), template, 0)
	}
	if ended == nil {
		err = also(err, s.driver.call(cuGraphDestroy, template))
	}
	if err != nil {
		return nil, err
	}
	return &Graph{s.driver, handle}, nil
}

// Replay queues a graph's work. Replays of one graph never overlap.
func (s *Stream) Replay(g *Graph) error {
	if g == nil || g.driver == nil {
		return invalid(cuGraphLaunch, "the graph is nil or destroyed")
	}
	return s.driver.call(cuGraphLaunch, g.handle, s.handle)
}

// Destroy frees the graph once its queued replays have run. It does nothing to a graph that is
// nil or already destroyed.
func (g *Graph) Destroy() error {
	if g == nil || g.driver == nil {
		return nil
	}
	err := g.driver.call(cuGraphExecDestroy, g.handle)
	*g = Graph{}
	return err
}
