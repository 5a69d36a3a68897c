// For kernels whose time is mostly the wait for their loads.
#pragma once

#include "common.cuh"

// inRuns calls use(k, load(k)) for each k below count, in order, with Run loads issued at a time. A load
// that followed a use could not be moved ahead of its stores.
template <int Run, class Load, class Use>
INLINE void inRuns(int count, Load load, Use use) {
#pragma unroll 1
  for (int from = 0; from < count; from += Run) {
    decltype(load(0)) loaded[Run]{};
#pragma unroll
    for (int k = 0; k < Run; k++)
      if (k == 0 || from + k < count) loaded[k] = load(from + k);
#pragma unroll
    for (int k = 0; k < Run; k++)
      if (k == 0 || from + k < count) use(from + k, loaded[k]);
  }
}

// prefetch starts to bring a line into the L2 cache.
INLINE void prefetch(const void* address) {
#ifdef __CUDACC__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
#endif
}
