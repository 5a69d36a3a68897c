// The simplex method with the whole tableau in registers. Each thread owns C columns of at most R
// rows, so that a column's norm and cost need no other thread. Only the pivot column goes
// through shared memory.
#include "simplex.cuh"

// fetchRow reads row r of a tile, although registers cannot be indexed. Where the whole warp
// wants the same row it branches to a few rows, and among those it selects.
template <int From, int To, bool Branch, int R, int C>
INLINE void fetchRow(const double (&tile)[C][R], int r, double (&row)[C]) {
  if constexpr (Branch && To - From > 4) {
    constexpr int middle = From + (To - From + 7) / 8 * 4;
    if (r < middle) {
      fetchRow<From, middle, Branch>(tile, r, row);
    } else {
      fetchRow<middle, To, Branch>(tile, r, row);
    }
  } else {
#pragma unroll
    for (int c = 0; c < C; c++) {
      row[c] = tile[c][From];
#pragma unroll
      for (int i = From + 1; i < To; i++) row[c] = r == i ? tile[c][i] : row[c];
      if (Branch) {
        MG_PIN(row[c]);
      }
    }
  }
}

template <int R, int C, int Size>
INLINE void pivotTile(const Args& args) {
  // Each warp of a block makes the ratio test for itself, which saves two barriers a pivot.
  constexpr int testers = Size == 0 ? 32 : Size, tests = (R + testers - 1) / testers;
  constexpr int chains = C > 1 ? 1 : 2, colMask = 1023, rowMask = 127;
  static_assert(R % 2 == 0 && R <= rowMask + 1, "rows move in pairs, and fit in a key");

  MG_SHARED(memory);
  Arena shared{memory};
  typename TeamOf<Size>::Type team(args, shared);
  shared.next += team.inBlock() * args.teamBytes;
  double* column = shared.take<double>(R + 2);  // and then its cost
  int* basic = shared.take<int>(R);
  double* u = shared.take<double>(2 * R) + (Size == 0 ? threadIdx.x / 32 * 2 * R : 0);
  double* rhs = u + R;
  const int rank = team.rank(), tester = rank % testers;
  const auto syncTesters = [] {
    if (testers > 1) __syncwarp();
  };

  // A team past the end repeats the last game, to keep step with its warp.
  const int game = min(team.index(), args.games - 1);
  const Program program(args);
  double tile[C][R], cost[C];
  float norm[C];
  int free[C];
  {
    // Padding repeats the last row and column until the extent is known.
    withPayoffs(args, game, [&](auto* a) {
#pragma unroll
      for (int c = 0; c < C; c++) {
        auto* top = a + program.cell(0, min(rank + c * team.size(), program.cols - 1));
#pragma unroll
        for (int i = 0; i < R; i++) tile[c][i] = top[program.cell(min(i, program.rows - 1), 0)];
      }
    });
    Extent extent;
#pragma unroll
    for (int c = 0; c < C; c++) {
      free[c] = rank + c * team.size();
#pragma unroll
      for (int i = 0; i < R; i++) extent.see(tile[c][i]);
    }
    extent.merge(team);
    const double offset = program.offset(extent), scale = program.scale(extent);
#pragma unroll
    for (int c = 0; c < C; c++) {
      const bool exists = free[c] < program.cols;
      double squares = 1;
#pragma unroll
      for (int i = 0; i < R; i++) {
        tile[c][i] = exists && i < program.rows ? fma(tile[c][i] - offset, scale, args.shift) : 0;
        squares = fma(tile[c][i], tile[c][i], squares);
      }
      cost[c] = exists;
      norm[c] = static_cast<float>(squares);
    }
    for (int i = tester; i < R; i += testers) rhs[i] = 1;
    for (int i = rank; i < R; i += team.size()) basic[i] = program.cols + i;
  }

  // A team that has finished pivots on a row of zeros while the others of its warp go on.
  for (int budget = args.budget; budget > 0; budget--) {
    unsigned colKey = 0;
#pragma unroll
    for (int c = 0; c < C; c++) {
      unsigned score = price(args, cost[c], norm[c]);
      colKey = max(colKey, score ? (score & ~colMask) | (rank + c * team.size()) : 0);
    }
    colKey = team.reduceAndSync(colKey, Max());
    if (!team.anyBeside(colKey != 0)) break;
    const int entering = colKey & colMask;
#pragma unroll
    for (int c = 0; c < C; c++) {
      if (entering != rank + c * team.size()) continue;
#pragma unroll
      for (int i = 0; i < R; i += 2) *reinterpret_cast<double2*>(column + i) = make_double2(tile[c][i], tile[c][i + 1]);
      column[R] = cost[c];
    }
    team.sync();

    u64 rowKey = 0;
    double entry[tests], b[tests];
#pragma unroll
    for (int k = 0; k < tests; k++) {
      const int i = min(tester + k * testers, R - 1);
      entry[k] = column[i];
      b[k] = rhs[i];
      rowKey = max(rowKey, urgency(args, entry[k], b[k], i, rowMask));
    }
    rowKey = Lanes<testers>::reduce(rowKey, Max());
    const bool active = colKey != 0 && rowKey != 0;
    const int r = rowKey & rowMask;
    const double inverse = active ? reciprocal(column[r]) : 0, step = rhs[r] * inverse, enteringCost = column[R];
    syncTesters();
#pragma unroll
    for (int k = 0; k < tests; k++) {
      const int i = tester + k * testers;
      if (i >= R) break;
      const double factor = i == r ? entry[k] - 1 : entry[k];
      u[i] = factor;
      rhs[i] = Max()(fma(-factor, step, b[k]), 0.0);
    }

    double v[C], squares[C][chains];
    fetchRow<0, R, testers == 32>(tile, r, v);
#pragma unroll
    for (int c = 0; c < C; c++) {
      v[c] *= inverse;
      if (active && entering == rank + c * team.size()) {
        v[c] += inverse;
        const int leaving = basic[r];
        basic[r] = free[c];
        free[c] = leaving;
      }
      cost[c] = fma(-enteringCost, v[c], cost[c]);
      squares[c][chains - 1] = 0;
      squares[c][0] = 1;
    }
    syncTesters();
#pragma unroll
    for (int i = 0; i < R; i += 2) {
      const double2 factors = *reinterpret_cast<const double2*>(u + i);
#pragma unroll
      for (int c = 0; c < C; c++) {
        tile[c][i] = fma(-factors.x, v[c], tile[c][i]);
        tile[c][i + 1] = fma(-factors.y, v[c], tile[c][i + 1]);
        squares[c][0] = fma(tile[c][i], tile[c][i], squares[c][0]);
        squares[c][chains - 1] = fma(tile[c][i + 1], tile[c][i + 1], squares[c][chains - 1]);
      }
    }
#pragma unroll
    for (int c = 0; c < C; c++) norm[c] = static_cast<float>(chains > 1 ? squares[c][0] + squares[c][chains - 1] : squares[c][0]);
  }

  team.sync();
  double weights = 0, prices = 0;
  for (int i = rank; i < program.rows; i += team.size()) weights += program.ofBasic(basic[i], rhs[i]);
#pragma unroll
  for (int c = 0; c < C; c++) prices += program.ofFree(free[c], cost[c]);
  weights = reciprocal(team.reduce(weights, Sum()));
  prices = reciprocal(team.reduce(prices, Sum()));
  if (team.index() >= args.games) return;
  for (int i = rank; i < program.rows; i += team.size()) {
    program.share(args, game, basic[i]) = program.ofBasic(basic[i], rhs[i]) * weights;
  }
#pragma unroll
  for (int c = 0; c < C; c++) {
    if (rank + c * team.size() < program.cols) program.share(args, game, free[c]) = program.ofFree(free[c], cost[c]) * prices;
  }
}

// pivot_tile_R_C_SIZE gives each game SIZE lanes, or a block for 0. The host reads these names,
// and takes the smallest tile that holds a game.
#define TILE(R, C, Size, maxThreads, minBlocks) \
  MG_KERNEL(pivot_tile_##R##_##C##_##Size, maxThreads, minBlocks, Args) { pivotTile<R, C, Size>(args); }

TILE(4, 4, 1, 64, 8)
TILE(8, 2, 4, 64, 10)
TILE(12, 3, 4, 64, 6)
TILE(16, 2, 8, 64, 8)
TILE(8, 4, 8, 64, 6)
TILE(16, 1, 32, 64, 10)
TILE(24, 1, 32, 64, 10)
TILE(32, 1, 32, 64, 8)
TILE(8, 1, 0, 1024, 1)
TILE(20, 1, 0, 512, 1)
TILE(36, 1, 0, 512, 1)
TILE(52, 1, 0, 384, 1)
TILE(64, 1, 0, 256, 1)
TILE(84, 1, 0, 256, 1)
TILE(104, 1, 0, 256, 1)
