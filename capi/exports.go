// Command capi is the shared library that matrixgame.h describes. Build it with -buildmode=c-shared.
// This file turns C's types into Go's, and the others know nothing of C.
package main

// #include "matrixgame.h"
import "C"

import (
	"context"
	"runtime/cgo"
	"unsafe"

	"github.com/matrixgame/matrixgame/engine"
	"github.com/matrixgame/matrixgame/tensor"
)

func main() {}

// Each of these fails to compile if the two sides differ.
var (
	_ = [1]bool{}[C.MATRIXGAME_FAILED-failed]
	_ = [1]bool{}[C.sizeof_matrixgame_dense-unsafe.Sizeof(dense{})]
	_ = [1]bool{}[C.sizeof_matrixgame_sparse-unsafe.Sizeof(sparse{})]
	_ = [1]bool{}[C.sizeof_matrixgame_answers-unsafe.Sizeof(answers{})]
	_ = [1]bool{}[C.sizeof_matrixgame_report-unsafe.Sizeof(report{})]
)

func handle(j *job) C.matrixgame_job {
	if j == nil {
		return 0
	}
	return C.matrixgame_job(cgo.NewHandle(j))
}

func jobOf(h C.matrixgame_job) *job { return cgo.Handle(h).Value().(*job) }

// copied reads a C struct as the Go one of the same layout. NULL gives the zero value.
func copied[To, From any](p *From) (to To) {
	if p != nil {
		to = *(*To)(unsafe.Pointer(p))
	}
	return to
}

func optionsOf(o *C.matrixgame_options) engine.Options {
	return engine.Options{
		Device: cgo.Handle(o.device).Value().(*tensor.Device), Method: engine.Method(C.GoString(o.method)),
		Tol: float64(o.tol), Exploitability: float64(o.exploitability), Floor: float64(o.floor),
		Iterations: int(o.iterations), Time: duration(float64(o.seconds)),
	}
}

//export matrixgame_wait
func matrixgame_wait(h C.matrixgame_job, seconds C.double) C.int {
	return C.int(jobOf(h).wait(duration(float64(seconds))))
}

//export matrixgame_reply
func matrixgame_reply(h C.matrixgame_job, buffer *C.char, size C.int64_t) C.int64_t {
	text := jobOf(h).text()
	copy(view[byte](unsafe.Pointer(buffer), int(size)), text)
	return C.int64_t(len(text))
}

//export matrixgame_end
func matrixgame_end(h C.matrixgame_job, seconds C.double) C.bool {
	defer cgo.Handle(h).Delete()
	return C.bool(jobOf(h).end(duration(float64(seconds))))
}

//export matrixgame_open
func matrixgame_open(name *C.char, threads C.int64_t, device *C.matrixgame_device) C.matrixgame_job {
	return handle(now(func(context.Context) (*reply, error) {
		d, err := openDevice(C.GoString(name), int(threads))
		if err == nil {
			*device = C.matrixgame_device(cgo.NewHandle(d))
		}
		return nil, err
	}))
}

//export matrixgame_admit
func matrixgame_admit(rows, cols C.int64_t, isSparse C.bool, bytes C.double) C.matrixgame_job {
	return handle(now(func(ctx context.Context) (*reply, error) {
		return nil, admit(ctx, int(rows), int(cols), bool(isSparse), float64(bytes))
	}))
}

//export matrixgame_solve
func matrixgame_solve(o *C.matrixgame_options, a, b *C.matrixgame_dense, out *C.matrixgame_answers) C.matrixgame_job {
	return handle(solveDense(optionsOf(o), copied[dense](a), copied[dense](b), true, copied[answers](out)))
}

//export matrixgame_solve_batch
func matrixgame_solve_batch(o *C.matrixgame_options, a, b *C.matrixgame_dense, out *C.matrixgame_answers) C.matrixgame_job {
	return handle(solveDense(optionsOf(o), copied[dense](a), copied[dense](b), false, copied[answers](out)))
}

//export matrixgame_solve_sparse
func matrixgame_solve_sparse(o *C.matrixgame_options, a, b *C.matrixgame_sparse, out *C.matrixgame_answers) C.matrixgame_job {
	return handle(solveSparse(optionsOf(o), copied[sparse](a), copied[sparse](b), copied[answers](out)))
}

//export matrixgame_solve_low_rank
func matrixgame_solve_low_rank(o *C.matrixgame_options, a, b *C.matrixgame_dense, rank C.int64_t, out *C.matrixgame_answers) C.matrixgame_job {
	return handle(solveLowRank(optionsOf(o), copied[dense](a), copied[dense](b), int(rank), copied[answers](out)))
}

//export matrixgame_solve_factored
func matrixgame_solve_factored(o *C.matrixgame_options, u, v *C.matrixgame_dense, out *C.matrixgame_answers) C.matrixgame_job {
	return handle(solveFactored(optionsOf(o), copied[dense](u), copied[dense](v), copied[answers](out)))
}

//export matrixgame_solve_ragged
func matrixgame_solve_ragged(o *C.matrixgame_options, games *C.matrixgame_dense, count C.int64_t, out *C.matrixgame_answers) C.matrixgame_job {
	return handle(solveRagged(optionsOf(o), view[dense](unsafe.Pointer(games), int(count)), copied[answers](out)))
}

//export matrixgame_solve_tree
func matrixgame_solve_tree(o *C.matrixgame_options, game *C.char, sweep C.bool) C.matrixgame_job {
	return handle(solveTree(engine.GameOptions{Options: optionsOf(o), Seed: uint64(o.seed)}, C.GoString(game), bool(sweep)))
}

//export matrixgame_evaluate
func matrixgame_evaluate(o *C.matrixgame_options, game, policyText, policyName *C.char, respond C.bool) C.matrixgame_job {
	return handle(evaluate(optionsOf(o).Device, C.GoString(game), policySource{C.GoString(policyText), C.GoString(policyName)}, bool(respond)))
}

//export matrixgame_save_policy
func matrixgame_save_policy(policyText, path *C.char) C.matrixgame_job {
	return handle(savePolicy(C.GoString(policyText), C.GoString(path)))
}
