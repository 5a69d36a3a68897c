// The simplex method for all but small games. The tableau is cut into tiles, and each block of a team
// has a slab of columns and its own copy of the right-hand side. They meet once a pivot, when each has
// posted its best column.
#include "blocks.cuh"
#include "simplex.cuh"

constexpr int tall = 12, wide = 8;  // a tile
constexpr int widePitch = wide + 2;  // spreads the tiles' parts of a row over the banks

// pick calls body with n as a constant, which is how registers must be indexed.
template <int From, int To, class Body>
INLINE void pick(int n, Body body) {
  if constexpr (To - From == 1) {
    body(From);
  } else if (n < (From + To) / 2) {
    pick<From, (From + To) / 2>(n, body);
  } else {
    pick<(From + To) / 2, To>(n, body);
  }
}

// A tile is in registers or in memory.
struct Held {
  static constexpr int unroll = tall;
  double (&rows)[tall][wide];
  INLINE double& operator()(int r, int c) const { return rows[r][c]; }
  template <int Count, class Body>
  static INLINE void choose(int n, Body body) { pick<0, Count>(n, body); }
};
struct Stored {
  static constexpr int unroll = 1;
  double* first;
  INLINE double& operator()(int r, int c) const { return first[(r * wide + c) * 32]; }
  template <int Count, class Body>
  static INLINE void choose(int n, Body body) { body(n); }
};

template <Place Where>
struct Tableau {
  static constexpr bool onChip = Where != Place::global;
  // The maxima of a pivot. Their order does not matter, so atomics find them, and sooner than shuffles.
  struct Maxima {
    unsigned blockColumn, teamColumn, rowHigh, rowLow;
  };

  Blocks& team;
  Maxima& maxima;
  const int bands, groups;  // of tall rows and of wide columns, in the block
  const int height, width;  // the same, in entries
  double *const column, *const u, *const rhs;  // column is followed by its cost and its variable
  double *const v, *const costs;
  float* const squares;  // [bands, width], and zeros that even out the shares of bestColumn
  int *const basic, *const free;
  const int held;  // tiles that registers can take
  double* const others;
  const int ownBand, ownGroup;
  double own[tall][wide];

  template <class T>
  INLINE T* take(Arena& shared, size_t count) { return team.take<T, onChip>(shared, count); }

  INLINE Tableau(const Program& program, Blocks& team, Arena& shared)
      : team(team), maxima(*shared.take<Maxima>(1)), bands(divideUp(program.rows, tall)), groups(divideUp(program.cols, wide * team.blocks)),
        height(bands * tall), width(groups * wide), column(take<double>(shared, height + 2)), u(take<double>(shared, height)),
        rhs(take<double>(shared, height)), v(take<double>(shared, groups * widePitch)), costs(take<double>(shared, width)),
        squares(take<float>(shared, size_t(bands) * width + blockDim.x)), basic(take<int>(shared, height)), free(take<int>(shared, width)),
        held(onChip ? blockDim.x : 0), others(take<double>(shared, size_t(divideUp(max(bands * groups - held, 0), 32)) * 32 * tall * wide)),
        ownBand(threadIdx.x / groups), ownGroup(threadIdx.x % groups) {
    squares[bands * width + threadIdx.x] = 0;
  }

  INLINE double& vAt(int j) const { return v[j + j / wide * (widePitch - wide)]; }

  // eachTile calls body with the band and the group of each of the thread's tiles, and its entries.
  template <class Body>
  INLINE void eachTile(Body body) {
    if constexpr (onChip) {
      if (ownBand < bands) body(ownBand, ownGroup, Held{own});
    }
    if constexpr (Where != Place::registers) {
#pragma unroll 1
      for (int t = held + threadIdx.x; t < bands * groups; t += blockDim.x) {
        const int p = onChip ? static_cast<int>((t + 0.5f) * reciprocal(float(groups))) : t / groups;
        body(p, t - p * groups, Stored{stored(others, t - held, tall * wide)});
      }
    }
  }

  template <class Body>
  INLINE void eachEntry(Body body) {
    eachTile([&](int p, int q, auto tile) {
      p = afresh(p), q = afresh(q);
#pragma unroll decltype(tile)::unroll
      for (int r = 0; r < tall; r++) {
#pragma unroll
        for (int c = 0; c < wide; c++) body(p * tall + r, team.member * width + q * wide + c, tile(r, c));
      }
    });
  }

  INLINE void load(const Args& args, const Program& program, int game) {
    for (int k = 0; onChip && k < tall * wide; k++) own[k / wide][k % wide] = 0;  // or the last game would seem to need them still
    Extent extent = scan(args, team, game, args.rows * args.cols);
    extent.merge(team);
    const double offset = program.offset(extent), scale = program.scale(extent);
    withPayoffs(args, game, [&](auto* a) {
      eachEntry([&](int i, int j, double& entry) { entry = a[program.cell(min(i, program.rows - 1), min(j, program.cols - 1))]; });
    });
    eachEntry([&](int i, int j, double& entry) { entry = i < program.rows && j < program.cols ? fma(entry - offset, scale, args.shift) : 0; });
#pragma unroll 1
    for (int i = threadIdx.x; i < height; i += blockDim.x) u[i] = 0, rhs[i] = 1, basic[i] = program.cols + i;
#pragma unroll 1
    for (int j = threadIdx.x; j < width; j += blockDim.x) {
      free[j] = team.member * width + j;
      vAt(j) = 0, costs[j] = free[j] < program.cols;
    }
    if (threadIdx.x == 0) column[height] = 0;
  }

  // update takes half of a tile's columns at a time, which is what the spare registers allow.
  INLINE void update() {
    eachTile([&](int p, int q, auto tile) {
#pragma unroll
      for (int left = 0; left < wide; left += 4) {
        const double2* pairs = reinterpret_cast<const double2*>(v + q * widePitch + left);
        const double factors[4] = {pairs[0].x, pairs[0].y, pairs[1].x, pairs[1].y};
        double sums[4] = {};
#pragma unroll
        for (int r = 0; r < tall; r += 2) {
          const double2 pair = *reinterpret_cast<const double2*>(u + p * tall + r);
#pragma unroll
          for (int k = 0; k < 8; k++) {
            double& entry = tile(r + k / 4, left + k % 4);
            entry = fma(k < 4 ? -pair.x : -pair.y, factors[k % 4], entry);
            sums[k % 4] = fma(entry, entry, sums[k % 4]);
          }
        }
        *reinterpret_cast<float4*>(squares + p * width + q * wide + left) = make_float4(sums[0], sums[1], sums[2], sums[3]);
      }
    });
  }

  static INLINE unsigned largest(unsigned& maximum, unsigned key) {
    atomicMax(&maximum, key);
    __syncthreads();
    return maximum;
  }

  // bestColumn updates the costs, and returns the thread's best key. A warp takes span columns at a
  // time, so that several lanes share the long sums of a narrow slab.
  INLINE unsigned bestColumn(const Args& args, int spanBits, unsigned mask) {
    const int span = 1 << spanBits, share = ((bands << spanBits) + 31) / 32, lane = threadIdx.x % 32;
    unsigned key = 0;
#pragma unroll 1
    for (int left = threadIdx.x / 32 * span; left < width; left += blockDim.x / 32 * span) {
      const int j = left + (lane & (span - 1));
      const bool mine = lane < span && j < width;
      const double cost = mine ? costs[j] = fma(-column[height], vAt(j), costs[j]) : 0;
      float norm = sumOf(squares + (lane >> spanBits) * share * width + min(j, width - 1), width, share);
#pragma unroll 1
      for (int flip = span; flip < 32; flip *= 2) norm += flipped(norm, flip);
      const unsigned score = price(args, cost, 1 + norm);
      key = max(key, score ? (score & ~mask) | j : 0);
    }
    return key;
  }

  INLINE void showColumn(int j) {
    if (threadIdx.x == 0) column[height] = costs[j], column[height + 1] = free[j];
    eachTile([&](int p, int q, auto tile) {
      if (q != j / wide) return;
      decltype(tile)::template choose<wide>(j % wide, [&](int c) {
#pragma unroll
        for (int r = 0; r < tall; r++) static_cast<volatile double*>(column)[p * tall + r] = tile(r, c);
      });
    });
  }

  // showRow sets v. Entering is the pivot's column, or negative if another block has that.
  INLINE void showRow(int i, int entering, double inverse) {
    eachTile([&](int p, int q, auto tile) {
      if (p != i / tall) return;
      decltype(tile)::template choose<tall>(i % tall, [&](int r) {
#pragma unroll
        for (int c = 0; c < wide; c++) v[q * widePitch + c] = tile(r, c) * inverse;
      });
      if (entering >= 0 && q == entering / wide) vAt(entering) = fma(column[i], inverse, inverse);
    });
  }

  // bestRow makes the ratio test on the column of a block, and copies that to u. It is -1 if no row passes.
  INLINE int bestRow(const Args& args, int owner) {
    const int rowMask = (1 << (32 - __clz(height))) - 1, threads = blockDim.x;
    u64 key = 0;
#pragma unroll 1
    for (int top = threadIdx.x; top < height + 2; top += 2 * threads) {
      const int count = top + threads < height + 2 ? 2 : 1;
      double entries[2];
      if (owner != team.member) team.gather(entries, count, team.box(owner) + Blocks::slotWords + 2 * top, 2 * threads);
#pragma unroll
      for (int n = 0; n < 2; n++) {
        const int i = top + n * threads;
        if (n >= count) break;
        if (owner == team.member) entries[n] = column[i];
        column[i] = entries[n];
        if (i < height) u[i] = entries[n], key = max(key, urgency(args, entries[n], rhs[i], i, rowMask));
      }
    }
    const unsigned high = largest(maxima.rowHigh, key >> 32), low = largest(maxima.rowLow, key >> 32 == high ? key : 0);
    return high ? int(low & rowMask) : -1;
  }

  // solve returns false if the host has asked for a stop.
  INLINE bool solve(const Args& args) {
    constexpr unsigned stop = ~0u;
    const unsigned mask = (1u << (32 - __clz(max(width, team.blocks)))) - 1;
    int spanBits = 5;
    while (spanBits > 2 && width << (6 - spanBits) <= int(blockDim.x) && bands > 8 << (5 - spanBits)) spanBits--;
    double step = 0;
    for (int budget = args.budget; budget > 0; budget--) {
      __syncthreads();
#pragma unroll 1
      for (int i = threadIdx.x; i < height; i += blockDim.x) rhs[i] = Max()(fma(-u[i], step, rhs[i]), 0.0);
      if (threadIdx.x == 0) maxima = {budget % 64 == 0 && *args.stop ? stop : 0, 0, 0, 0};
      update();
      __syncthreads();
      unsigned key = largest(maxima.blockColumn, bestColumn(args, spanBits, mask));
      int entering = key == stop ? 0 : key & mask, owner = 0;
      if (team.blocks > 1) {
        team.open();
        team.offer(key == 0 || key == stop ? key : (key & ~mask) | team.member);
      }
      showColumn(entering);
      __syncthreads();
      if (team.blocks > 1) {
#pragma unroll 1
        for (int i = threadIdx.x; i < height + 2; i += blockDim.x) team.post(Blocks::slotWords + 2 * i, column[i]);
        key = largest(maxima.teamColumn, team.share(0u, Max(), threadIdx.x, blockDim.x));
        owner = key & mask;
        if (owner != team.member) entering = -1;
      }
      if (key == 0 || key == stop) return key == 0;

      const int r = bestRow(args, owner);
      if (r < 0) break;
      const double inverse = reciprocal(column[r]);
      step = rhs[r] * inverse;
      showRow(r, entering, inverse);
      if (threadIdx.x == blockDim.x - 1) {
        u[r] = column[r] - 1;
        if (entering >= 0) free[entering] = basic[r];
        basic[r] = static_cast<int>(column[height + 1]);
      }
    }
    return true;
  }

  INLINE void answer(const Args& args, const Program& program, int game) {
    const int cols = min(width, program.cols - team.member * width);
    __syncthreads();
    double weights = 0, prices = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < program.rows; i += blockDim.x) weights += program.ofBasic(basic[i], rhs[i]);
#pragma unroll 1
    for (int j = threadIdx.x; j < cols; j += blockDim.x) prices += program.ofFree(free[j], costs[j]);
    weights = reciprocal(team.reduceBlock(weights, Sum()));
    prices = reciprocal(team.reduce(prices, Sum()));
#pragma unroll 1
    for (int i = threadIdx.x; i < program.rows && team.member == 0; i += blockDim.x) {
      program.share(args, game, basic[i]) = program.ofBasic(basic[i], rhs[i]) * weights;
    }
#pragma unroll 1
    for (int j = threadIdx.x; j < cols; j += blockDim.x) program.share(args, game, free[j]) = program.ofFree(free[j], costs[j]) * prices;
  }
};

template <Place Where>
INLINE void pivotGrid(const Args& args) {
  MG_SHARED(memory);
  Arena shared{memory};
  const Program program(args);
  Blocks team(args, shared, args.blocks, 2 * (divideUp(program.rows, tall) * tall + 2));
  Tableau<Where> tableau(program, team, shared);
  for (;;) {
    const unsigned game = team.reduce(team.rank() == 0 ? atomicAdd(args.counters, 1u) : 0u, Sum());
    if (game >= unsigned(args.games)) return;
    tableau.load(args, program, game);
    if (!tableau.solve(args)) return;
    tableau.answer(args, program, game);
  }
}

MG_KERNEL(pivot_grid_registers, 256, 1, Args) { pivotGrid<Place::registers>(args); }
MG_KERNEL(pivot_grid_chip, 256, 1, Args) { pivotGrid<Place::chip>(args); }
MG_KERNEL(pivot_grid_global, 256, 1, Args) { pivotGrid<Place::global>(args); }
