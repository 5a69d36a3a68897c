package cuda

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/matrixgame/matrixgame/kernels/cuda/internal/driver"
)

//go:embed ptx/*.ptx
var ptxFiles embed.FS

// A source is the PTX of one kernel. The driver takes up to a second over each, so each is a
// module of its own: the head of its file, and its own entry.
type source struct {
	head, entry string
	maxThreads  int
}

var sources = sync.OnceValue(func() map[string]source {
	const opening = ".visible .entry "
	all := map[string]source{}
	names, _ := fs.Glob(ptxFiles, "ptx/*.ptx")
	for _, file := range names {
		text, _ := ptxFiles.ReadFile(file) // embedded, so neither can fail
		parts := strings.Split(string(text), opening)
		for _, part := range parts[1:] {
			name, _, _ := strings.Cut(part, "(")
			_, bounds, _ := strings.Cut(part, ".maxntid")
			s := source{head: parts[0] + opening, entry: part}
			if _, err := fmt.Sscan(strings.Split(bounds[:20], ",")[0], &s.maxThreads); err == nil {
				all[name] = s
			}
		}
	}
	return all
})

// A kernel is a source that the driver has compiled.
type kernel struct {
	module   driver.Module
	function driver.Function
}

func (d *Device) load(name string) (*kernel, error) {
	if k := d.loaded[name]; k != nil {
		return k, nil
	}
	defer d.addSetup(time.Now())
	s := sources()[name]
	module, err := d.context.LoadModule([]byte(s.head + s.entry))
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	k := &kernel{module: module}
	if k.function, err = module.Function(name); err == nil {
		err = k.function.AllowShared(d.props.MaxShared)
	}
	if err != nil {
		_ = module.Unload() // the first error is the one to tell
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	d.loaded[name] = k
	return k, nil
}

// KernelUse is what the driver's compiler made of a kernel.
type KernelUse struct {
	Name       string `json:"name"`
	Used       bool   `json:"used"` // if not, it has not been compiled, and the rest is 0
	Registers  int    `json:"registers"`
	LocalBytes int    `json:"local_bytes"` // spills
}

// Kernels lists every kernel, by name.
func (d *Device) Kernels() ([]KernelUse, error) {
	var uses []KernelUse
	err := d.exclusively(context.Background(), func() error {
		for _, name := range slices.Sorted(maps.Keys(sources())) {
			use := KernelUse{Name: name}
			if k := d.loaded[name]; k != nil {
				attributes, err := k.function.Attributes()
				if err != nil {
					return err
				}
				use.Used, use.Registers, use.LocalBytes = true, attributes.Registers, attributes.LocalBytes
			}
			uses = append(uses, use)
		}
		return nil
	})
	return uses, err
}
