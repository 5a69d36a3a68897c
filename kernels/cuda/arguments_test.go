package cuda

import (
	"fmt"
	"strings"
	"testing"
	"unsafe"
)

func TestEveryKernelTakesArgumentsOfTheSizeThatGoSends(t *testing.T) {
	if len(sources()) == 0 {
		t.Fatal("no kernels")
	}
	for name, s := range sources() {
		if want := fmt.Sprintf("%s_param_0[%d]", name, unsafe.Sizeof(arguments{})); !strings.Contains(s.entry, want) {
			t.Errorf("%s has no parameter %s", name, want)
		}
		if strings.Contains(s.head, ".func") || strings.Contains(s.entry, "call.uni") {
			t.Errorf("%s calls a function, which its own module would lack", name)
		}
	}
}
