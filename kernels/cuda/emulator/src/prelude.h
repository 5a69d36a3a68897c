// The part of CUDA C++ that the kernels use, for the host compiler. It is included before each .cu file.
#pragma once

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>

#include <type_traits>

#include "fiber.h"

#define __device__
#define __host__
#define __forceinline__ inline
#define __align__(n) alignas(n)
// Empty, because system headers write __attribute__((__noinline__)).
#define __noinline__

#define threadIdx (static_cast<const ::standin::Dim&>(::standin::current->thread))
#define blockIdx (static_cast<const ::standin::Dim&>(::standin::current->blockIndex))
#define blockDim (static_cast<const ::standin::Dim&>(::standin::blockSize))
#define gridDim (static_cast<const ::standin::Dim&>(::standin::gridSize))
constexpr int warpSize = 32;

// The second macro lets a name that is itself a macro expand before it is quoted.
#define MG_KERNEL(...) STANDIN_KERNEL(__VA_ARGS__)
#define STANDIN_KERNEL(name, maxThreads, minBlocks, ...)                                              \
  static void standin_kernel_##name(__VA_ARGS__ args);                                                \
  [[maybe_unused]] static const bool standin_registered_##name = ::standin::registerKernel(           \
      {#name, (maxThreads), (minBlocks), sizeof(__VA_ARGS__),                                         \
       [](const void* bytes) { standin_kernel_##name(*static_cast<const __VA_ARGS__*>(bytes)); }});   \
  static void standin_kernel_##name(__VA_ARGS__ args)

#define MG_SHARED(name) unsigned char* const name = ::standin::current->shared

// Vectors

struct alignas(8) float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) double2 {
  double x, y;
};
struct alignas(8) int2 {
  int x, y;
};
struct alignas(16) int4 {
  int x, y, z, w;
};
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline double2 make_double2(double x, double y) { return {x, y}; }

namespace standin {

template <class T>
struct Same {
  using Type = T;
};

template <class To, class From>
inline To bitCast(From from) {
  To to{};
  __builtin_memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

__attribute__((always_inline)) inline uint64_t meet(Collective what, unsigned mask, uint64_t value, unsigned source,
                                                    Site site) {
  switchTo(arriveInWarp(what, mask, value, source, site));
  return current->result;
}

template <class T>
__attribute__((always_inline)) inline T shuffle(Collective what, unsigned mask, T value, unsigned source, int width,
                                                Site site) {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "shuffle a 4- or 8-byte number");
  if (width < 1 || width > 32 || (width & (width - 1))) badWidth(width, site);
  return bitCast<T>(meet(what, mask, bitCast<uint64_t>(value), source, site));
}

}  // namespace standin

// Barriers, shuffles and votes. The last two parameters default to the caller's place in the source.

#define STANDIN_SITE const char *file = __builtin_FILE(), int line = __builtin_LINE()
#define STANDIN_INLINE __attribute__((always_inline)) inline

STANDIN_INLINE void __syncthreads(STANDIN_SITE) { standin::switchTo(standin::arriveInBlock(false, {file, line})); }

STANDIN_INLINE int __syncthreads_or(int vote, STANDIN_SITE) {
  standin::switchTo(standin::arriveInBlock(vote != 0, {file, line}));
  return standin::current->result != 0;
}

STANDIN_INLINE void __syncwarp(unsigned mask = ~0u, STANDIN_SITE) {
  standin::meet(standin::Collective::sync, mask, 0, 0, {file, line});
}

template <class T>
STANDIN_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = 32, STANDIN_SITE) {
  unsigned from = (standin::current->lane & ~(width - 1u)) | (source & (width - 1u));
  return standin::shuffle(standin::Collective::shuffle, mask, value, from, width, {file, line});
}

template <class T>
STANDIN_INLINE T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, STANDIN_SITE) {
  unsigned lane = standin::current->lane, from = lane ^ (flip & 31);
  // A lane may read an earlier segment of the warp; aimed at a later one, it keeps its own value.
  if (from > (lane | (width - 1u))) from = lane;
  return standin::shuffle(standin::Collective::shuffleXor, mask, value, from, width, {file, line});
}

// Aimed beyond its segment of the warp, a lane keeps its own value.
template <class T>
STANDIN_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = 32, STANDIN_SITE) {
  unsigned lane = standin::current->lane, from = lane + distance > (lane | (width - 1u)) ? lane : lane + distance;
  return standin::shuffle(standin::Collective::shuffle, mask, value, from, width, {file, line});
}

STANDIN_INLINE unsigned __ballot_sync(unsigned mask, int vote, STANDIN_SITE) {
  return standin::meet(standin::Collective::ballot, mask, vote != 0, 0, {file, line});
}

STANDIN_INLINE int __any_sync(unsigned mask, int vote, STANDIN_SITE) {
  return standin::meet(standin::Collective::any, mask, vote != 0, 0, {file, line}) != 0;
}

STANDIN_INLINE int __all_sync(unsigned mask, int vote, STANDIN_SITE) {
  return standin::meet(standin::Collective::all, mask, vote == 0, 0, {file, line}) == 0;
}

STANDIN_INLINE void __nanosleep(unsigned, STANDIN_SITE) { standin::switchTo(standin::sleep({file, line})); }

#undef STANDIN_SITE
#undef STANDIN_INLINE

// Memory. One fiber runs at a time, so plain accesses are atomic and ordered.

inline void __threadfence() { asm volatile("" ::: "memory"); }

inline unsigned atomicAdd(unsigned* address, unsigned value) {
  unsigned old = *address;
  *address = old + value;
  if (value) standin::progressed = true;
  return old;
}

inline unsigned atomicMax(unsigned* address, unsigned value) {
  unsigned old = *address;
  if (value > old) *address = value;
  return old;
}

template <class T>
inline T __ldg(const T* address) {
  return *address;
}
template <class T>
inline T __ldcg(const T* address) {
  return *address;
}
template <class T>
inline void __stcg(T* address, typename standin::Same<T>::Type value) {
  *address = value;
}

// Bits

inline long long __double_as_longlong(double x) { return standin::bitCast<long long>(x); }
inline double __longlong_as_double(long long x) { return standin::bitCast<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int hi, int lo) {
  return standin::bitCast<double>(static_cast<uint64_t>(hi) << 32 | static_cast<uint32_t>(lo));
}
inline unsigned __float_as_uint(float x) { return standin::bitCast<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return standin::bitCast<float>(x); }
inline int __float_as_int(float x) { return standin::bitCast<int>(x); }
inline float __int_as_float(int x) { return standin::bitCast<float>(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t{a} * b >> 64; }

// Arithmetic. <math.h> supplies fma, fmax, fabs, isfinite and the rest, with their float overloads.

// The hardware multiplies by a reciprocal, which is zero for a divisor beyond 2^126.
inline float __fdividef(float x, float y) { return x * (fabsf(y) > 0x1p126f ? copysignf(0, y) : 1 / y); }
inline float __frcp_rn(float x) { return 1 / x; }
inline double __drcp_rn(double x) { return 1 / x; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __frsqrt_rn(float x) { return 1 / sqrt(double{x}); }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __fdiv_rn(float x, float y) { return x / y; }
// nvcc never fuses these into an fma.
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline double __dadd_rn(double x, double y) { return x + y; }
inline double __dmul_rn(double x, double y) { return x * y; }
// Macros, because the C library declares these names and does not export them.
#define __expf(x) expf(x)
#define __logf(x) logf(x)

// As in CUDA, mixed arguments take their common type, and a NaN loses to a number.
template <class A, class B, class T = decltype(A() + B())>
inline T min(A a, B b) {
  T x = a, y = b;
  return x < y || y != y ? x : y;
}
template <class A, class B, class T = decltype(A() + B())>
inline T max(A a, B b) {
  T x = a, y = b;
  return x > y || y != y ? x : y;
}
