package driver

import (
	"fmt"
	"math"
)

// entry is one of the driver's functions.
type entry int

const (
	// Every driver has these three, and they work before cuInit.
	cuGetErrorName entry = iota
	cuGetErrorString
	cuDriverGetVersion

	cuInit
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetUUID
	cuDeviceTotalMem
	cuDeviceGetAttribute
	cuDevicePrimaryCtxRetain
	cuDevicePrimaryCtxRelease
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuMemGetInfo
	cuMemAlloc
	cuMemFree
	cuMemHostAlloc
	cuMemFreeHost
	cuModuleLoadDataEx
	cuModuleUnload
	cuModuleGetFunction
	cuFuncSetAttribute
	cuFuncGetAttribute
	cuOccupancy
	cuStreamCreate
	cuStreamDestroy
	cuStreamSynchronize
	cuMemcpyHtoDAsync
	cuMemcpyDtoHAsync
	cuMemsetD8Async
	cuLaunchKernel
	cuLaunchCooperativeKernel
	cuMemcpyDtoDAsync
	cuStreamBeginCapture
	cuStreamEndCapture
	cuGraphInstantiate
	cuGraphLaunch
	cuGraphDestroy
	cuGraphExecDestroy

	entryCount
)

// symbols holds the exported names. Where cuda.h renames a function to _v2, the library still
// exports the plain name with an older meaning, such as 32-bit sizes.
var symbols = [entryCount]string{
	cuGetErrorName:            "cuGetErrorName",
	cuGetErrorString:          "cuGetErrorString",
	cuDriverGetVersion:        "cuDriverGetVersion",
	cuInit:                    "cuInit",
	cuDeviceGetCount:          "cuDeviceGetCount",
	cuDeviceGet:               "cuDeviceGet",
	cuDeviceGetName:           "cuDeviceGetName",
	cuDeviceGetUUID:           "cuDeviceGetUuid_v2",
	cuDeviceTotalMem:          "cuDeviceTotalMem_v2",
	cuDeviceGetAttribute:      "cuDeviceGetAttribute",
	cuDevicePrimaryCtxRetain:  "cuDevicePrimaryCtxRetain",
	cuDevicePrimaryCtxRelease: "cuDevicePrimaryCtxRelease_v2",
	cuCtxPushCurrent:          "cuCtxPushCurrent_v2",
	cuCtxPopCurrent:           "cuCtxPopCurrent_v2",
	cuMemGetInfo:              "cuMemGetInfo_v2",
	cuMemAlloc:                "cuMemAlloc_v2",
	cuMemFree:                 "cuMemFree_v2",
	cuMemHostAlloc:            "cuMemHostAlloc",
	cuMemFreeHost:             "cuMemFreeHost",
	cuModuleLoadDataEx:        "cuModuleLoadDataEx",
	cuModuleUnload:            "cuModuleUnload",
	cuModuleGetFunction:       "cuModuleGetFunction",
	cuFuncSetAttribute:        "cuFuncSetAttribute",
	cuFuncGetAttribute:        "cuFuncGetAttribute",
	cuOccupancy:               "cuOccupancyMaxActiveBlocksPerMultiprocessor",
	cuStreamCreate:            "cuStreamCreate",
	cuStreamDestroy:           "cuStreamDestroy_v2",
	cuStreamSynchronize:       "cuStreamSynchronize",
	cuMemcpyHtoDAsync:         "cuMemcpyHtoDAsync_v2",
	cuMemcpyDtoHAsync:         "cuMemcpyDtoHAsync_v2",
	cuMemsetD8Async:           "cuMemsetD8Async",
	cuLaunchKernel:            "cuLaunchKernel",
	cuLaunchCooperativeKernel: "cuLaunchCooperativeKernel",
	cuMemcpyDtoDAsync:         "cuMemcpyDtoDAsync_v2",
	cuStreamBeginCapture:      "cuStreamBeginCapture_v2",
	cuStreamEndCapture:        "cuStreamEndCapture",
	cuGraphInstantiate:        "cuGraphInstantiateWithFlags",
	cuGraphLaunch:             "cuGraphLaunch",
	cuGraphDestroy:            "cuGraphDestroy",
	cuGraphExecDestroy:        "cuGraphExecDestroy",
}

// Constants of cuda.h.
const (
	deviceSMs         = 16 // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	deviceMajor       = 75 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	deviceMinor       = 76 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	deviceCooperative = 95 // CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH
	deviceSharedOptIn = 97 // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN

	funcMaxThreads       = 0 // CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	funcLocalBytes       = 3 // CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
	funcRegisters        = 4 // CU_FUNC_ATTRIBUTE_NUM_REGS
	funcMaxDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES

	jitErrorLog      = 5 // CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogBytes = 6 // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES

	hostAllocPortable  = 1 // CU_MEMHOSTALLOC_PORTABLE
	streamNonBlocking  = 1 // CU_STREAM_NON_BLOCKING
	captureThreadLocal = 1 // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
)

// resolve looks up the entries in [from, to).
func (d *Driver) resolve(lookup func(string) (uintptr, error), from, to entry) error {
	for e := from; e < to; e++ {
		address, err := lookup(symbols[e])
		if err != nil {
			return fmt.Errorf("%w: the library lacks %s: %w", ErrNoDriver, symbols[e], err)
		}
		d.entries[e] = address
	}
	return nil
}

// call calls a driver function and checks its status. A pointer must be converted to uintptr in the
// argument list itself: the directive then moves its target to the heap and keeps it alive.
//
//go:uintptrescapes
func (d *Driver) call(e entry, args ...uintptr) error {
	if d == nil {
		return invalid(e, "the handle is a zero value")
	}
	if code := invoke(d.entries[e], args...); code != 0 {
		return d.failure(e, code)
	}
	return nil
}

// fitsInt32 tells whether every count survives being passed as a C int.
func fitsInt32(counts ...int) bool {
	for _, n := range counts {
		if n < 0 || n > math.MaxInt32 {
			return false
		}
	}
	return true
}
