// The three products of a layer: Linear, LinearBack and Outer.
//
// A block computes a tile of 64×64 cells, and a thread 4×4 of them. Each cell is one chain of fused
// multiply-adds, so a row's result does not depend on the others.

#include "nn.cuh"

constexpr int tileSide = 64, tileDepth = 16;
constexpr int tilePitch = tileSide + 4;  // spreads the stores of a transposing copy over the banks
constexpr int tileCells = tileDepth * tilePitch;

// An Operand is a matrix whose rows are padded with zeros to a multiple of 16. The sum runs along its
// rows if along, and else down its columns.
template <bool along>
struct Operand {
  const float* cells;
  int rows, cols, stride;

  // fetch reads this thread's four cells of the slice that starts at the given side and depth.
  INLINE float4 fetch(int side, int depth) const {
    const int t = threadIdx.x;
    const int row = along ? side + t / 4 : depth + t / 16, col = along ? depth + t % 4 * 4 : side + t % 16 * 4;
    if (row >= rows || col >= cols) return make_float4(0, 0, 0, 0);
    return __ldg(reinterpret_cast<const float4*>(cells + size_t(row) * stride + col));
  }

  // put writes them to a tile [depth, side].
  INLINE void put(float* tile, float4 x) const {
    const int t = threadIdx.x;
    if (along) {
      float* cell = tile + t % 4 * 4 * tilePitch + t / 4;
      cell[0] = x.x, cell[tilePitch] = x.y, cell[2 * tilePitch] = x.z, cell[3 * tilePitch] = x.w;
    } else {
      *reinterpret_cast<float4*>(tile + t / 16 * tilePitch + t % 16 * 4) = x;
    }
  }
};

INLINE int tilesOver(int cells) { return (cells + tileSide - 1) / tileSide; }

// multiplyTile computes one tile of a product [rows, cols], and calls finish(row, col, sums) for each
// run of four cells. It fetches the next slices while it multiplies the last.
template <class A, class B, class Finish>
INLINE void multiplyTile(A a, B b, int rows, int cols, int depth, int tile, Finish finish) {
  MG_SHARED(shared);
  const int top = tile / tilesOver(cols) * tileSide, left = tile % tilesOver(cols) * tileSide;
  // A warp covers 16×32 cells, for which it reads only 48 numbers at each depth.
  const int warp = threadIdx.x / 32, down = warp / 2 * 16 + laneNumber() / 8 * 4, across = warp % 2 * 32 + laneNumber() % 8 * 4;
  const bool wanted = top + down < rows && left + across < cols;

  float4 sums[4] = {}, nextA = a.fetch(top, 0), nextB = b.fetch(left, 0);
  for (int k = 0; k < depth; k += tileDepth) {
    float* tileA = reinterpret_cast<float*>(shared) + k / tileDepth % 2 * 2 * tileCells;
    float* tileB = tileA + tileCells;
    a.put(tileA, nextA);
    b.put(tileB, nextB);
    __syncthreads();
    nextA = a.fetch(top, k + tileDepth), nextB = b.fetch(left, k + tileDepth);
    if (!wanted) continue;
#pragma unroll
    for (int d = 0; d < tileDepth; d++) {
      const float4 x = *reinterpret_cast<const float4*>(tileA + d * tilePitch + down);
      const float4 y = *reinterpret_cast<const float4*>(tileB + d * tilePitch + across);
      const float factors[4] = {x.x, x.y, x.z, x.w};
#pragma unroll
      for (int i = 0; i < 4; i++) {
        float4& s = sums[i];
        s = make_float4(fmaf(factors[i], y.x, s.x), fmaf(factors[i], y.y, s.y), fmaf(factors[i], y.z, s.z), fmaf(factors[i], y.w, s.w));
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (wanted && top + down + i < rows) finish(top + down + i, left + across, sums[i]);
  }
}

INLINE float4& four(float* cells) { return *reinterpret_cast<float4*>(cells); }
INLINE float4 plus(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }

MG_KERNEL(nn_linear, netThreads, 2, NetArgs) {
  const Slot in = args.in, out = args.out;
  const Operand<true> x{in.cells, args.rows, in.width, in.stride}, w{args.w, out.width, in.width, in.stride};
  multiplyTile(x, w, args.rows, out.width, in.width, blockIdx.x, [&](int row, int col, float4 y) {
    y = plus(y, four(args.b + col));
    if (args.add.cells) y = plus(y, four(args.add.row(row) + col));
    four(out.row(row) + col) = args.relu ? make_float4(rectify(y.x), rectify(y.y), rectify(y.z), rectify(y.w)) : y;
  });
}

MG_KERNEL(nn_linear_back, netThreads, 2, NetArgs) {
  const Slot in = args.in, out = args.out;
  const Operand<true> delta{in.cells, args.rows, in.width, in.stride};
  const Operand<false> w{args.w, in.width, out.width, out.stride};
  multiplyTile(delta, w, args.rows, out.width, in.width, blockIdx.x, [&](int row, int col, float4 y) {
    if (args.add.cells) y = plus(y, four(args.add.row(row) + col));
    const float4 gate = four(args.with.row(row) + col);
    four(out.row(row) + col) = make_float4(gate.x > 0 ? y.x : 0, gate.y > 0 ? y.y : 0, gate.z > 0 ? y.z : 0, gate.w > 0 ? y.w : 0);
  });
}

// Each shard of the rows has its own blocks, and its own gradient.
MG_KERNEL(nn_outer, netThreads, 2, NetArgs) {
  const Slot in = args.in, with = args.with;
  const int shard = blockIdx.x % args.shards, first = shard * args.shardRows, rows = min(args.shardRows, args.rows - first);
  const Operand<false> delta{in.row(first), rows, in.width, in.stride}, x{with.row(first), rows, with.width, with.stride};
  const Slot gradient{args.w + size_t(shard) * args.pitch, with.width, with.stride};
  multiplyTile(delta, x, in.width, with.width, rows, blockIdx.x / args.shards,
               [&](int row, int col, float4 y) { four(gradient.row(row) + col) = y; });
}
