// The sums that end a training step, each in a fixed order, and Adam.

#include "nn.cuh"

INLINE float sumColumn(const float* cell, int rows, size_t stride) {
  float sum = 0;
#pragma unroll 16
  for (int i = 0; i < rows; i++) sum += __ldg(cell + i * stride);
  return sum;
}

// sumOverBlock may be called once in a kernel.
INLINE float sumOverBlock(float x) {
  MG_SHARED(shared);
  float* warps = reinterpret_cast<float*>(shared);
  x = overWarp(x, Sum());
  if (laneNumber() == 0) warps[threadIdx.x / 32] = x;
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int warp = 0; warp < netThreads / 32; warp++) sum += warps[warp];
  return sum;
}

// A thread sums one column of one shard.
MG_KERNEL(nn_total, netThreads, 1, NetArgs) {
  const int shard = threadNumber() / args.in.width, col = threadNumber() % args.in.width, first = shard * args.shardRows;
  if (shard >= args.shards) return;
  args.b[size_t(shard) * args.pitch + col] = sumColumn(args.in.row(first) + col, min(args.shardRows, args.rows - first), args.in.stride);
}

// nn_mean turns the shards' sums into the loss, the gradient and each block's part of its squared
// norm. There are at most netThreads blocks.
MG_KERNEL(nn_mean, netThreads, 1, NetArgs) {
  const float* totals = args.partials + args.parameters;
  const float weight = sumColumn(totals + 1, args.shards, args.pitch), share = weight == 0 ? 0 : 1 / weight;
  float squares = 0;
  for (int k = threadNumber(); k < args.parameters; k += gridDim.x * netThreads) {
    const float g = sumColumn(args.partials + k, args.shards, args.pitch) * share;
    args.gradient[k] = g;
    squares += g * g;
  }
  squares = sumOverBlock(squares);
  if (threadIdx.x == 0) args.squares[blockIdx.x] = squares;
  if (threadNumber() == 0) args.progress->losses[args.progress->begun++] = sumColumn(totals, args.shards, args.pitch) * share + 0 * weight;
}

// nn_adam has the grid of nn_mean. Every block reaches the same verdict on this step, so it does
// not matter which of them see the mark that the first leaves for later steps.
MG_KERNEL(nn_adam, netThreads, 1, NetArgs) {
  const float norm = sqrtf(sumOverBlock(threadIdx.x < gridDim.x ? args.squares[threadIdx.x] : 0));
  const int step = args.progress->begun - 1;
  if (args.progress->failed) return;
  if (!isfinite(norm) || !isfinite(args.progress->losses[step])) {
    if (threadNumber() == 0) args.progress->failed = step + 1;
    return;
  }
  const Update update = args.updates[step];
  const float shrink = norm > args.clip ? args.clip / norm : 1;
  for (int k = threadNumber(); k < args.parameters; k += gridDim.x * netThreads) {
    const float g = args.gradient[k] * shrink;
    float m = args.beta1 * args.first[k] + (1 - args.beta1) * g, v = args.beta2 * args.second[k] + (1 - args.beta2) * g * g;
    args.first[k] = m = fabsf(m) > leastMoment ? m : 0;
    args.second[k] = v = v > leastMoment ? v : 0;
    args.w[k] = update.keep * args.w[k] - update.rate * m / (sqrtf(v) * update.correction + adamEpsilon);
  }
}
