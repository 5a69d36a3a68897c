// Kernels with a bug each, for the stand-in to catch.
#include "args.cuh"

// Each thread reads the value of the thread n places on, with no barrier after the write.
MG_KERNEL(missingBarrier, 64, 1, Args) {
  MG_SHARED(bytes);
  double* tile = reinterpret_cast<double*>(bytes);
  tile[threadIdx.x] = 1;
  unsigned other = threadIdx.x + args.n;
  args.data[globalIndex()] = other < blockDim.x ? tile[other] : 1;
}

MG_KERNEL(divergentBarrier, 64, 1, Args) {
  if (threadIdx.x < 40) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

// Half a warp skips a shuffle that names all of it.
MG_KERNEL(skippedShuffle, 64, 1, Args) {
  if (threadIdx.x % 32 < 16) args.data[threadIdx.x] = __shfl_xor_sync(~0u, 1.0, 1);
  __syncthreads();
}

MG_KERNEL(maskWithoutSelf, 64, 1, Args) { __syncwarp(0xffff); }

MG_KERNEL(sourceOutsideMask, 64, 1, Args) { args.data[threadIdx.x] = __shfl_sync(0xffu << (threadIdx.x & 24), 1.0, 0); }

MG_KERNEL(sourceExited, 64, 1, Args) {
  if (threadIdx.x % 32) args.data[threadIdx.x] = __shfl_sync(~0u, 1.0, 0);
}

// A barrier across blocks, which needs a cooperative launch. counter starts at zero.
MG_KERNEL(gridBarrier, 64, 1, Args) {
  if (threadIdx.x == 0) atomicAdd(args.counter, 1u);
  while (*static_cast<volatile unsigned*>(args.counter) < gridDim.x) __nanosleep(20);
}

MG_KERNEL(endless, 64, 1, Args) {
  while (!*static_cast<volatile unsigned*>(args.counter)) continue;
}

// The rest use n as an index.

MG_KERNEL(writeGlobal, 64, 1, Args) { args.data[args.n] = 1; }

MG_KERNEL(readGlobal, 64, 1, Args) { args.data[0] = __ldg(args.data + args.n); }

MG_KERNEL(writeShared, 64, 1, Args) {
  MG_SHARED(bytes);
  reinterpret_cast<double*>(bytes)[args.n] = 1;
}

MG_KERNEL(readShared, 64, 1, Args) {
  MG_SHARED(bytes);
  args.data[0] = reinterpret_cast<double*>(bytes)[args.n];
}

MG_KERNEL(indexLocal, 64, 1, Args) {
  double local[4] = {1, 2, 3, 4};
  args.data[0] = local[args.n];
}

MG_KERNEL(readVector, 64, 1, Args) {
  double2 pair = *reinterpret_cast<double2*>(args.data + args.n);
  args.data[0] = pair.x + pair.y;
}
