// What the kernels of networks share. kernels/network.go and kernels/lesson.go give their formulas.
#pragma once

#include "common.cuh"

// These mirror package kernels.
struct Update {
  u64 key;
  float rate, correction, keep, unused;
};
constexpr int mostUpdates = 256;
constexpr float normEpsilon = 1e-5f, adamEpsilon = 1e-8f, leastMoment = 1e-30f;

// These mirror netargs.go, which describes each field.
constexpr int netThreads = 256;
struct Progress {
  int begun, failed;
  float losses[mostUpdates];
};
struct Slot {
  float* cells;
  int width, stride;

  INLINE float* row(int i) const { return cells + size_t(i) * stride; }
};
struct NetArgs {
  Slot in, out, add, with, scale, samples;
  float *w, *b, *partials, *first, *second, *gradient, *squares;
  int* picks;
  const int* list;
  const Update* updates;
  Progress* progress;
  int rows, count, shardRows, shards, pitch, parameters;
  int inputs, outputs, relu, crossEntropy;
  float valueWeight, clip, beta1, beta2;
};

INLINE int threadNumber() { return blockIdx.x * netThreads + threadIdx.x; }
INLINE int warpNumber() { return blockIdx.x * (netThreads / 32) + threadIdx.x / 32; }
INLINE int laneNumber() { return threadIdx.x % 32; }

// rectify keeps a NaN, which fmaxf would drop.
INLINE float rectify(float x) { return x < 0 ? 0 : x; }

template <class Fold>
INLINE float overWarp(float x, Fold fold) {
#pragma unroll
  for (int flip = 16; flip > 0; flip /= 2) x = fold(x, __shfl_xor_sync(wholeWarp, x, flip));
  return x;
}
