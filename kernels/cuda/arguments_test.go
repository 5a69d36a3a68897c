package cuda

import (
	"fmt"
	"strings"
	"testing"
	"unsafe"
)

// argumentSizes is by the first word of a kernel's name.
var argumentSizes = map[string]uintptr{
	"certify":  unsafe.Sizeof(arguments{}),
	"nn":       unsafe.Sizeof(netArguments{}),
	"operator": unsafe.Sizeof(operatorArguments{}),
	"pivot":    unsafe.Sizeof(arguments{}),
	"tree":     unsafe.Sizeof(treeArguments{}),
	"regret":   unsafe.Sizeof(arguments{}),
	"search":   unsafe.Sizeof(searchArguments{}),
	"holdem":   unsafe.Sizeof(holdemArguments{}),
}

func TestEveryKernelTakesArgumentsOfTheSizeThatGoSends(t *testing.T) {
	if len(sources()) == 0 {
		t.Fatal("no kernels")
	}
	for name, s := range sources() {
		family, _, _ := strings.Cut(name, "_")
		if want := fmt.Sprintf("%s_param_0[%d]", name, argumentSizes[family]); !strings.Contains(s.entry, want) {
			t.Errorf("%s has no parameter %s", name, want)
		}
		if strings.Contains(s.head, ".func") || strings.Contains(s.entry, "call.uni") {
			t.Errorf("%s calls a function, which its own module would lack", name)
		}
	}
}
