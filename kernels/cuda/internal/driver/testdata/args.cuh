// The argument of every test kernel. It mirrors args in rig_test.go.
#pragma once

#ifdef __CUDACC__
#define MG_KERNEL(name, maxThreads, minBlocks, Args) \
  extern "C" __global__ void __launch_bounds__(maxThreads, minBlocks) name(Args args)
#define MG_SHARED(name) extern __shared__ __align__(16) unsigned char name[]
#endif

struct Args {
  double* data;  // [blocks, threads]
  unsigned* counter;
  long long n;  // each kernel says what it means
};

// Not inline, and in both files: each .cu is a module of its own.
__device__ __noinline__ unsigned globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
