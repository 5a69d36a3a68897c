// Command halpern writes the assembly of package halpern. AVX2 already keeps up with the second cache.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const lanes = 8

func broadcast(name string) reg.VecVirtual {
	vector := YMM()
	VBROADCASTSS(Load(Param(name), XMM()), vector)
	return vector
}

// loop calls body with the present vector of each named array. Count is a positive multiple of lanes.
func loop(names []string, body func(at map[string]Mem)) {
	at, index, count := map[string]Mem{}, GP64(), Load(Param("count"), GP64())
	for _, name := range names {
		at[name] = Mem{Base: Load(Param(name), GP64()), Index: index, Scale: 4}
	}
	XORQ(index, index)
	Label("next")
	body(at)
	ADDQ(U8(lanes), index)
	CMPQ(index, count)
	JL(LabelRef("next"))
}

func load(m Mem) reg.VecVirtual {
	vector := YMM()
	VMOVUPS(m, vector)
	return vector
}

// weigh returns the sums of Weigh, for the changes that next gives.
func weigh(names []string, next func(at map[string]Mem, paces reg.VecVirtual) reg.VecVirtual) {
	sums := []reg.VecVirtual{YMM(), YMM()}
	for _, sum := range sums {
		VXORPS(sum, sum, sum)
	}
	loop(names, func(at map[string]Mem) {
		const greater = 14
		paces, floors, free := load(at["paces"]), load(at["floors"]), YMM()
		change := next(at, paces)
		VCMPPS(U8(greater), floors, change, free)
		VMAXPS(floors, change, change)
		VANDPS(paces, free, free)
		VADDPS(change, sums[0], sums[0])
		VADDPS(free, sums[1], sums[1])
	})
	for k, sum := range sums {
		half := XMM()
		VEXTRACTF128(U8(1), sum, half)
		VADDPS(sum.AsX(), half, half)
		VHADDPS(half, half, half)
		VHADDPS(half, half, half)
		Store(half, ReturnIndex(k))
	}
	VZEROUPPER()
	RET()
}

func main() {
	ConstraintExpr("!purego")

	TEXT("climbAVX2", NOSPLIT, "func(change, base, point, paces, floors *float32, count int, ofChange, ofBase, threshold float32) (mass, slope float32)")
	Pragma("noescape")
	ofChange, ofBase, threshold := broadcast("ofChange"), broadcast("ofBase"), broadcast("threshold")
	weigh([]string{"change", "base", "point", "paces", "floors"}, func(at map[string]Mem, paces reg.VecVirtual) reg.VecVirtual {
		next := load(at["base"])
		VFMSUB213PS(threshold, ofBase, next)
		VFMADD231PS(at["change"], ofChange, next)
		VFMADD213PS(at["point"], paces, next)
		VMOVUPS(next, at["change"])
		return next
	})

	TEXT("weighAVX2", NOSPLIT, "func(change, paces, floors *float32, count int, rise float32) (mass, slope float32)")
	Pragma("noescape")
	rise := broadcast("rise")
	weigh([]string{"change", "paces", "floors"}, func(at map[string]Mem, paces reg.VecVirtual) reg.VecVirtual {
		next := load(at["change"])
		VFNMADD231PS(paces, rise, next)
		return next
	})

	TEXT("reflectAVX2", NOSPLIT, "func(change, point, shift, origin, paces, floors *float32, count int, rise, pull, shown float32)")
	Pragma("noescape")
	rise, pull, shown := broadcast("rise"), broadcast("pull"), broadcast("shown")
	loop([]string{"change", "point", "shift", "origin", "paces", "floors"}, func(at map[string]Mem) {
		next, back, point := load(at["change"]), load(at["origin"]), YMM()
		VFNMADD231PS(at["paces"], rise, next)
		VMAXPS(at["floors"], next, next)
		VMOVUPS(next, at["change"])
		VADDPS(next, next, next)
		VSUBPS(at["point"], next, next)
		VSUBPS(next, back, back)
		VMOVAPS(next, point)
		VFMADD231PS(back, pull, point)
		VFMADD231PS(back, shown, next)
		VMOVUPS(point, at["point"])
		VMOVUPS(next, at["shift"])
	})
	VZEROUPPER()
	RET()
	Generate()
}
