// Correct kernels, which between them use what the stand-in supports.
#include "args.cuh"

// data[i] = n·i
MG_KERNEL(ramp, 256, 1, Args) { args.data[globalIndex()] = double(args.n) * globalIndex(); }

// Reverses the first n values of each block through shared memory. Later threads exit early.
MG_KERNEL(mirror, 1024, 1, Args) {
  MG_SHARED(bytes);
  double* tile = reinterpret_cast<double*>(bytes);
  if (threadIdx.x >= args.n) return;
  tile[threadIdx.x] = args.data[globalIndex()];
  __syncthreads();
  args.data[globalIndex()] = tile[args.n - 1 - threadIdx.x];
}

// Group g of Width lanes replaces its values by their sum, g%3 + 1 times, so the groups diverge.
template <int Width>
__device__ __forceinline__ void groupSum(double* __restrict__ data) {
  unsigned mask = ~0u >> (32 - Width) << (threadIdx.x % 32 / Width * Width);
  double x = data[globalIndex()];
  for (unsigned round = 0; round <= threadIdx.x / Width % 3; round++) {
#pragma unroll
    for (int step = Width / 2; step; step /= 2) x += __shfl_xor_sync(mask, x, step);
    __syncwarp(mask);
  }
  data[globalIndex()] = x;
}

#define NAME(width) groupSum##width
#define GROUP_SUM(width) \
  MG_KERNEL(NAME(width), 128, 4, Args) { groupSum<width>(args.data); }
GROUP_SUM(2)
GROUP_SUM(8)
GROUP_SUM(32)

// n times, each value moves to the next block. counter starts at zero.
MG_KERNEL(rotate, 64, 1, Args) {
  unsigned target = 0;
  auto gridBarrier = [&] {
    __syncthreads();
    target += gridDim.x;
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(args.counter, 1u);
      while (*static_cast<volatile unsigned*>(args.counter) < target) __nanosleep(20);
    }
    __syncthreads();
  };
  for (int round = 0; round < args.n; round++) {
    double x = __ldcg(args.data + globalIndex());
    gridBarrier();
    __stcg(args.data + (globalIndex() + blockDim.x) % (gridDim.x * blockDim.x), x);
    gridBarrier();
  }
}

// data[i] = the line of the last check that failed in thread i, or 0. One block of 48 threads; n is 1.
MG_KERNEL(intrinsics, 64, 1, Args) {
#define CHECK(condition) \
  if (!(condition)) failed = __LINE__
  MG_SHARED(bytes);
  int failed = 0, t = threadIdx.x, lane = t % 32, one = args.n;
  unsigned all = t < 32 ? ~0u : 0xffffu;
  CHECK(__shfl_sync(all, lane, 5) == 5);
  CHECK(__shfl_sync(all, float(lane), 11, 8) == lane / 8 * 8 + 3);
  CHECK(__shfl_sync(all, -(1LL << 40) * lane, lane + 1, 4) == -(1LL << 40) * (lane / 4 * 4 + (lane + 1) % 4));
  CHECK(__shfl_xor_sync(all, lane, 4, 4) == (lane & ~4));
  CHECK(__ballot_sync(all, lane % 2) == (0xaaaaaaaau & all));
  CHECK(__ballot_sync(0xfu << (lane & ~3), 1) == 0xfu << (lane & ~3));
  CHECK(__shfl_down_sync(all, lane, 3, 8) == (lane % 8 < 5 ? lane + 3 : lane));
  CHECK(__any_sync(all, lane == 3) && !__any_sync(all, 0));
  CHECK(__all_sync(all, 2) && !__all_sync(all, lane != 3));
  CHECK(__syncthreads_or(t == 40));
  CHECK(!__syncthreads_or(0));

  double x = -1.5 * one;
  CHECK(__double2hiint(x) == int(0xbff80000) && __double2loint(x) == 0);
  CHECK(__double_as_longlong(__hiloint2double(one, -one)) == 0x1ffffffff);
  CHECK(__longlong_as_double(0x4000000000000000 * one) == 2);
  CHECK(__float_as_uint(one) == 0x3f800000 && __uint_as_float(0x40000000 * one) == 2);
  CHECK(__float_as_int(__int_as_float(-one * 0x800000)) == -one * 0x800000);
  CHECK(__ffs(8 * one) == 4 && __ffs(one - 1) == 0 && __popc(7 * one) == 3);
  CHECK(__fdividef(3, 2 * one) == 1.5f && __drcp_rn(4 * one) == 0.25);
  CHECK(min(one, -2) == -2 && max(2u, threadIdx.x) >= 2 && max(x, double(NAN)) == x && min(float(NAN), 1.f) == 1);
  CHECK(fma(x, 2., 1.) == -2 && fmaf(2, 2, one) == 5 && fmax(x, fmin(fabs(x), 9.)) == 1.5 && !isfinite(x / (one - 1)));
  CHECK(__umul64hi(~0ull, 5 * one) == 4 && __umulhi(~0u, 3 * one) == 2 && __popcll(-one) == 64);
  CHECK(rsqrtf(4 * one) == 0.5f && __expf(one - 1.f) == 1 && __logf(1.f * one) == 0 && __fsqrt_rn(9 * one) == 3);
  static_assert(alignof(double2) == 16 && alignof(float4) == 16, "vectors are aligned");
  if (t == 0) *reinterpret_cast<double2*>(bytes) = make_double2(1, 2);
  __syncthreads();
  CHECK(reinterpret_cast<double2*>(bytes)->y == 2);
  args.data[t] = failed;
}
