// Regret matching for all but small games. The payoffs are cut into square tiles, each of which
// serves both players, and the thread that looks after an action adds up the tiles' products for it.
//
// Several blocks split the longer side between them. Each repeats the moves of the other player,
// so they meet only once an iteration, to add up that player's payoffs.
#include "blocks.cuh"
#include "regret.cuh"

// With a number of Groups, the grid is one block of that many tiles a side, all in registers. Knowing
// every loop and address beforehand makes it several times as fast.
template <class T, int Edge, Place Where, int Groups>
struct Grid {
  static constexpr bool fixed = Groups > 0, alone = true, slow = !fixed, onChip = Where != Place::global;
  static constexpr int packed = Packet<T>::size, packets = Edge / packed, words = sizeof(T) / 4;
  static_assert(fixed == (Where == Place::registers) && Edge % packed == 0);

  static INLINE int threads() { return fixed ? divideUp(Groups * Groups, 32) * 32 : blockDim.x; }

  struct Side {
    Blocks& team;
    const bool second, split;
    const int actions, groups, first, count;  // the last three are the block's: a tile takes one group
    T* const weights;
    Action<T>* const state;
    double* const sums;

    INLINE Side(const Args& args, Blocks& team, bool second, Arena& shared)
        : team(team), second(second), split(team.blocks > 1 && second == (args.cols > args.rows)),
          actions(second ? args.cols : args.rows), groups(fixed ? Groups : divideUp(actions, Edge * (split ? team.blocks : 1))),
          first(split ? team.member * groups * Edge : 0), count(min(actions - first, groups * Edge)),
          weights(team.take<T, onChip>(shared, groups * Edge)), state(team.take<Action<T>, onChip>(shared, groups * Edge)),
          sums(team.take<double, onChip>(shared, groups * Edge)) {
      for (int k = threadIdx.x; k < groups * Edge; k += blockDim.x) weights[k] = 0;
    }
    // The packets of a group lie apart, so that those of neighbouring groups lie side by side.
    INLINE int place(int group, int packet) const { return (packet * groups + group) * packed; }
    INLINE int pitch() const { return groups * Edge + packed; }

    template <class Body>
    INLINE void each(Body body) const {
      if constexpr (fixed) {
#pragma unroll
        for (int top = 0; top < Groups * Edge; top += threads()) {
          if (top + int(threadIdx.x) < count) body(top + threadIdx.x, top + afresh(threadIdx.x));
        }
      } else {
#pragma unroll 1
        for (int k = threadIdx.x; k < count; k += threads()) body(k, afresh(first + k));
      }
    }
    INLINE bool has(int) const { return true; }
    INLINE bool writes() const { return split || team.member == 0; }
    INLINE Action<T>& at(int k) { return state[k]; }
    INLINE double& sum(int k) { return sums[k]; }
    INLINE void show(int k, T weight) { weights[k] = weight; }
    template <class X, class Fold>
    INLINE X reduce(X x, Fold fold) { return split ? team.reduce(x, fold) : team.reduceBlock(x, fold); }
  };

  // A tile has rows of packets, in registers or in memory.
  struct Held {
    static constexpr int unroll = packets;
    Packet<T> rows[Edge][packets];
    INLINE Packet<T> operator()(int r, int h) const { return rows[r][h]; }
    INLINE void set(int r, const Packet<T> (&entries)[packets]) {
#pragma unroll
      for (int k = 0; k < Edge * Edge; k++) {
        T& entry = rows[k / Edge][k % Edge / packed].at[k % packed];
        entry = k / Edge == r ? entries[k % Edge / packed].at[k % packed] : entry;
      }
    }
  };
  struct Stored {
    static constexpr int unroll = onChip ? 1 : packets;  // a held tile leaves room to fetch only part of this
    Packet<T>* first;
    INLINE Packet<T>& operator()(int r, int h) const { return first[(r * packets + h) * 32]; }
    INLINE void set(int r, const Packet<T> (&entries)[packets]) const {
#pragma unroll
      for (int h = 0; h < packets; h++) (*this)(r, h) = entries[h];
    }
  };

  Blocks& team;
  Pair<T>* const warpSums;  // [32]
  Side row, col;
  const int tiles, held;    // of the block, and how many of them registers can take
  T* const products;        // [the opponent's groups, pitch], after a place for the threads without a tile
  Packet<T>* const others;  // the tiles that are not held
  const int ownRow, ownCol;
  Held own = {};

  INLINE Grid(const Args& args, Blocks& team, Arena& shared)
      : team(team), warpSums(shared.take<Pair<T>>(32)), row(args, team, false, shared), col(args, team, true, shared),
        tiles(row.groups * col.groups), held(onChip ? threads() : 0),
        products(team.take<T, onChip>(shared, size_t(tiles + 32) * Edge + max(row.groups, col.groups) * packed)),
        others(team.take<Packet<T>, onChip>(shared, size_t(divideUp(max(tiles - held, 0), 32)) * 32 * Edge * packets)),
        ownRow(min(int(threadIdx.x), tiles - 1) / col.groups), ownCol(min(int(threadIdx.x), tiles - 1) % col.groups) {
    if (threadIdx.x < 32) warpSums[threadIdx.x] = {};
  }

  // eachTile calls body with a tile's groups, whether it exists, and the tile.
  template <class Body>
  INLINE void eachTile(Body body) {
    if (onChip) body(ownRow, ownCol, int(threadIdx.x) < tiles, own);
#pragma unroll 1
    for (int t = held + threadIdx.x; !fixed && t < tiles; t += blockDim.x) {
      Stored tile{stored(others, t - held, Edge * packets)};
      const int p = unsigned(t) / unsigned(col.groups);
      body(p, t - p * col.groups, true, tile);
    }
  }

  // Padding repeats the last row and column, and never has any weight. A tile comes a row at a time,
  // since there are not the registers for all of it in float64.
  template <class Payoff, class Map>
  INLINE void stage(const Payoff* a, Map map) {
    eachTile([&](int p, int q, bool, auto& tile) {
      p = afresh(p), q = afresh(q);
#pragma unroll 1
      for (int r = 0; r < Edge; r++) {
        const Payoff* line = a + min(row.first + row.place(p, r / packed) + r % packed, row.actions - 1) * col.actions;
        Packet<T> entries[packets];
#pragma unroll
        for (int c = 0; c < Edge; c++) {
          entries[c / packed].at[c % packed] = map(line[min(col.first + col.place(q, c / packed) + c % packed, col.actions - 1)]);
        }
        tile.set(r, entries);
      }
    });
  }
  INLINE void load() {}

  template <class Body>
  INLINE void eachStep(Body body) const {
    if (threadIdx.x < checkEvery) body(threadIdx.x);
  }

  INLINE void multiply(const Side& side, const Side& opponent) {
    eachTile([&](int p, int q, bool exists, auto tile) {
      const int mine = side.second ? q : p, theirs = side.second ? p : q;
      const auto weights = [&](int h) { return *reinterpret_cast<const Packet<T>*>(opponent.weights + opponent.place(theirs, h)); };
      const auto put = [&](int h, Packet<T> sums) {
        // Without a branch here, the products overlap the shuffles of receive.
        const int at = exists ? 32 * Edge + theirs * side.pitch() + side.place(mine, h) : (32 * h + threadIdx.x % 32) * packed;
        *reinterpret_cast<Packet<T>*>(products + at) = sums;
      };
      // Across has an entry for each column, and down for each of a packet of rows: weights or sums.
      Packet<T> across[packets] = {};
#pragma unroll
      for (int h = 0; h < packets && !side.second; h++) across[h] = weights(h);
#pragma unroll decltype(tile)::unroll
      for (int band = 0; band < packets; band++) {
        Packet<T> down = side.second ? weights(band) : Packet<T>{};
#pragma unroll
        for (int k = 0; k < packed * packets; k++) {
          const int r = k / packets, h = k % packets;
          const Packet<T> entries = tile(band * packed + r, h);
#pragma unroll
          for (int e = 0; e < packed; e++) {
            if (side.second) {
              across[h].at[e] = fma(-entries.at[e], down.at[r], across[h].at[e]);
            } else {
              down.at[r] = fma(entries.at[e], across[h].at[e], down.at[r]);
            }
          }
        }
        if (!side.second) put(band, down);
      }
#pragma unroll
      for (int h = 0; h < packets && side.second; h++) put(h, across[h]);
    });
  }

  INLINE T blockPayoff(const Side& side, const Side& opponent, int k) const {
    if constexpr (fixed) {
      return sumOf<Groups>(products + 32 * Edge + k, side.pitch());
    } else {
      return sumOf(products + 32 * Edge + k, side.pitch(), opponent.groups);
    }
  }
  INLINE T payoff(const Side& side, const Side& opponent, int k) const {
    if (!opponent.split) return blockPayoff(side, opponent, k);
    T sum = 0, terms[4];
#pragma unroll 1
    for (int owner = 0; owner < team.blocks; owner += 4) {
      team.gather(terms, team.blocks - owner, team.box(owner) + Blocks::slotWords + k * words, team.boxWords);
      sum += sumOf<4>(terms, 1);
    }
    return sum;
  }

  INLINE Pair<T> receive(Side& side, const Side& opponent, Pair<T> shown) {
    __syncthreads();
    // Each half of a warp adds up one of the two numbers.
    const bool upper = threadIdx.x & 16;
    const T part = Lanes<16>::reduce((upper ? shown.second : shown.first) + flipped(upper ? shown.first : shown.second, 16), Sum());
    multiply(side, opponent);
    if (threadIdx.x % 16 == 0) reinterpret_cast<T*>(warpSums)[threadIdx.x / 16] = part;
    __syncthreads();
    if (opponent.split) {
      team.open();
      side.each([&](int k, int) { team.post(Blocks::slotWords + k * words, blockPayoff(side, opponent, k)); });
    }
    if constexpr (fixed) {
      return sumOf<divideUp(Groups * Edge, 32)>(warpSums, 1);
    } else {
      shown = sumOf<4>(warpSums, 1);
#pragma unroll 1
      for (int w = 4; 32 * w < min(opponent.count, threads()); w += 4) shown = shown + sumOf<4>(warpSums + w, 1);
      if (!opponent.split) return shown;
      team.offer(shown);
      return team.collect(shown, Sum());
    }
  }
};

template <class T, Place Where, int Groups = 0>
INLINE void regretGrid(const Args& args) {
  using Game = Grid<T, sizeof(T) == 4 ? 8 : 6, Where, Groups>;
  MG_SHARED(memory);
  Arena shared{memory};
  Blocks team(args, shared, Game::fixed ? 1 : args.blocks, min(args.rows, args.cols) * Game::words);
  Game game(args, team, shared);
  Matcher<T, Blocks, Game>(args, team, game, shared).run();
}

// regret_grid_float_N is for games of at most N actions a side. The host reads these names.
#define SQUARE(N, threads, minBlocks) \
  MG_KERNEL(regret_grid_float_##N, threads, minBlocks, Args) { regretGrid<float, Place::registers, N / 8>(args); }

SQUARE(40, 32, 16)
SQUARE(64, 64, 8)
SQUARE(88, 128, 4)
SQUARE(104, 192, 2)
SQUARE(128, 256, 2)
SQUARE(176, 512, 1)
MG_KERNEL(regret_grid_float_chip, 384, 1, Args) { regretGrid<float, Place::chip>(args); }
MG_KERNEL(regret_grid_float_global, 384, 1, Args) { regretGrid<float, Place::global>(args); }
MG_KERNEL(regret_grid_double_chip, 256, 1, Args) { regretGrid<double, Place::chip>(args); }
MG_KERNEL(regret_grid_double_global, 256, 1, Args) { regretGrid<double, Place::global>(args); }
