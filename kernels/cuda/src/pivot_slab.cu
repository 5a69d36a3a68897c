// The simplex method for games too large for registers. Each block of a team keeps a slab of
// columns, in shared memory if that holds it, and its own copy of the right-hand side. The blocks
// meet once a pivot, when each has posted its best column.
#include "simplex.cuh"

template <bool OnChip>
INLINE void pivotSlab(const Args& args) {
  MG_SHARED(memory);
  Arena shared{memory};
  Blocks team(args, shared);
  Block& block = team.block;
  const Program program(args);
  const int rows = program.rows, threads = blockDim.x, thread = threadIdx.x;
  const int width = (program.cols + team.blocks - 1) / team.blocks, first = team.member * width;
  const int cols = max(0, min(width, program.cols - first));
  const int pitch = width | 1;  // odd, so that a column is spread over the banks
  // A thread updates every depth-th row of every across-th column.
  const int across = min(pitch, threads), depth = threads / across, band = thread / across;
  const int rowMask = (1 << (32 - __clz(rows))) - 1;

  // A post is a column, its cost and its variable.
  double* posts = team.scratch.take<double>(size_t(2) * team.blocks * (rows + 2));
  Arena& arena = OnChip ? shared : team.scratch;
  const auto take = [&](auto element, size_t count) {
    auto* arrays = arena.take<decltype(element)>(OnChip ? count : count * team.blocks);
    return OnChip ? arrays : arrays + count * team.member;
  };
  double *slab = take(0.0, size_t(rows) * pitch), *u = take(0.0, rows + 2), *rhs = take(0.0, rows);
  double *v = take(0.0, width), *costs = take(0.0, width);
  float* squares = take(0.0f, depth * pitch);
  int *basic = take(0, rows), *free = take(0, width);

  const auto update = [&] {
    __syncthreads();
    for (int j = thread % across; j < cols && band < depth; j += across) {
      const double factor = v[j];
      double sum = 0;
      constexpr int group = 4;  // loads go first, since the compiler cannot tell them from the stores
      int i = band;
#pragma unroll 1
      for (; i + (group - 1) * depth < rows; i += group * depth) {
        double x[group];
#pragma unroll
        for (int k = 0; k < group; k++) x[k] = fma(-u[i + k * depth], factor, slab[(i + k * depth) * pitch + j]);
#pragma unroll
        for (int k = 0; k < group; k++) {
          slab[(i + k * depth) * pitch + j] = x[k];
          sum = fma(x[k], x[k], sum);
        }
      }
#pragma unroll 1
      for (; i < rows; i += depth) {
        const double x = slab[i * pitch + j] = fma(-u[i], factor, slab[i * pitch + j]);
        sum = fma(x, x, sum);
      }
      squares[band * pitch + j] = static_cast<float>(sum);
    }
    __syncthreads();
  };

  int turn = 0;
  for (int game = team.index(); game < args.games; game += team.count()) {
    Extent extent = scan(args, team, game, args.rows * args.cols);
    extent.merge(team);
    const double offset = program.offset(extent), scale = program.scale(extent);
    withPayoffs(args, game, [&](auto* a) {
      for (int j = thread % across; j < cols && band < depth; j += across) {
#pragma unroll 4
        for (int i = band; i < rows; i += depth) slab[i * pitch + j] = fma(a[program.cell(i, first + j)] - offset, scale, args.shift);
      }
    });
    for (int i = thread; i < rows; i += threads) u[i] = 0, rhs[i] = 1, basic[i] = program.cols + i;
    for (int j = thread; j < cols; j += threads) v[j] = 0, costs[j] = 1, free[j] = first + j;

    for (int budget = args.budget; budget > 0; budget--) {
      update();
      u64 colKey = 0;
      for (int j = thread; j < cols; j += threads) {
        float norm = 1;
        for (int k = 0; k < depth; k++) norm += squares[k * pitch + j];
        const u64 score = price(args, costs[j], norm);
        colKey = max(colKey, score ? score << 32 | (first + j) : 0);
      }
      const u64 stopKey = ~u64(0);
      if (thread == 0 && budget % 64 == 0 && *args.stop) colKey = stopKey;
      colKey = block.reduce(colKey, Max());

      double* round = posts + size_t(turn ^= 1) * team.blocks * (rows + 2);
      if (colKey != 0 && colKey != stopKey) {
        const int j = static_cast<int>(colKey) - first;
        double* post = team.blocks == 1 ? u : round + team.member * (rows + 2);
        for (int i = thread; i < rows; i += threads) post[i] = slab[i * pitch + j];
        if (thread == 0) post[rows] = costs[j], post[rows + 1] = free[j];
      }
      colKey = team.across(colKey, Max());
      if (colKey == stopKey) return;
      if (colKey == 0) break;
      const int entering = static_cast<int>(colKey);

      u64 rowKey = 0;
      for (int i = thread; i < rows + 2; i += threads) {
        if (team.blocks > 1) u[i] = __ldcg(round + entering / width * (rows + 2) + i);
        if (i < rows) rowKey = max(rowKey, urgency(args, u[i], rhs[i], i, rowMask));
      }
      rowKey = block.reduce(rowKey, Max());
      if (rowKey == 0) break;
      const int r = rowKey & rowMask, leaving = basic[r];
      const double inverse = reciprocal(u[r]), step = rhs[r] * inverse;
      __syncthreads();

      for (int j = thread; j < cols; j += threads) {
        const bool own = first + j == entering;
        v[j] = fma(slab[r * pitch + j], inverse, own ? inverse : 0);
        costs[j] = fma(-u[rows], v[j], costs[j]);
        if (own) free[j] = leaving;
      }
      for (int i = thread; i < rows; i += threads) {
        if (i == r) u[i] -= 1, basic[i] = static_cast<int>(u[rows + 1]);
        rhs[i] = Max()(fma(-u[i], step, rhs[i]), 0.0);
      }
    }

    double weights = 0, prices = 0;
    for (int i = thread; i < rows; i += threads) weights += program.ofBasic(basic[i], rhs[i]);
    for (int j = thread; j < cols; j += threads) prices += program.ofFree(free[j], costs[j]);
    weights = reciprocal(block.reduce(weights, Sum()));
    prices = reciprocal(team.reduce(prices, Sum()));
    for (int i = thread; i < rows && team.member == 0; i += threads) {
      program.share(args, game, basic[i]) = program.ofBasic(basic[i], rhs[i]) * weights;
    }
    for (int j = thread; j < cols; j += threads) program.share(args, game, free[j]) = program.ofFree(free[j], costs[j]) * prices;
  }
}

MG_KERNEL(pivot_slab_shared, 512, 1, Args) { pivotSlab<true>(args); }
MG_KERNEL(pivot_slab_global, 384, 1, Args) { pivotSlab<false>(args); }
