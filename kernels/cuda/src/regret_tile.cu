// Regret matching for small games, with the payoffs and the state in registers. Each of a team's
// lanes owns K rows and K columns, so a product needs nothing from the others but their weights.
#include "regret.cuh"

template <class T, int K, int Size>
struct Tile {
  static constexpr bool alone = Size == 32, slow = false;
  static constexpr int N = K * Size, pitch = N + 1, packed = Packet<T>::size, chains = K > 2 ? 1 : 2;
  static_assert(N % packed == 0, "weights are read 16 bytes at a time");

  struct Side {
    const bool second;
    const int actions, rank;
    T* const weights;  // [N], in shared memory
    T table[K][N] = {}, payoffs[K] = {};
    Action<T> state[K] = {};
    double sums[K] = {};

    template <class Body>
    INLINE void each(Body body) const {
#pragma unroll
      for (int k = 0; k < K; k++) body(k, rank + k * Size);
    }
    INLINE bool has(int i) const { return i < actions; }
    INLINE bool writes() const { return true; }
    INLINE Action<T>& at(int k) { return state[k]; }
    INLINE double& sum(int k) { return sums[k]; }
    INLINE void show(int k, T weight) { weights[rank + k * Size] = weight; }
    template <class X, class Fold>
    INLINE X reduce(X x, Fold fold) const {
      __syncwarp();  // a check shows weights again that the last move may still be reading
      return Lanes<Size>::reduce(x, fold);
    }
  };

  const Lanes<Size>& team;
  T* const staged;  // [N, pitch], in shared memory and padded with zeros
  Side row, col;

  INLINE Tile(const Args& args, const Lanes<Size>& team, Arena& shared)
      : team(team), staged(shared.take<T>(N * pitch)), row{false, args.rows, team.rank(), shared.take<T>(N)},
        col{true, args.cols, team.rank(), shared.take<T>(N)} {
#pragma unroll 1
    for (int cell = team.rank(); cell < N * pitch; cell += Size) staged[cell] = 0;
    team.sync();
  }

  // Staging lets a game be read in order, and only once for both players.
  template <class Payoff, class Map>
  INLINE void stage(const Payoff* a, Map map) {
#pragma unroll 4
    for (int cell = team.rank(); cell < row.actions * col.actions; cell += Size) {
      const int i = static_cast<int>((cell + 0.5f) * reciprocal(float(col.actions)));
      staged[cell + i * (pitch - col.actions)] = map(a[cell]);
    }
  }

  INLINE void load() {
    team.sync();
    row.each([&](int k, int i) {
#pragma unroll
      for (int j = 0; j < N; j++) row.table[k][j] = staged[i * pitch + j], col.table[k][j] = staged[j * pitch + i];
    });
  }

  template <class Body>
  INLINE void eachStep(Body body) const {
#pragma unroll 4
    for (int t = 0; t < checkEvery; t += Size) body(t + team.rank());
  }

  INLINE Pair<T> receive(Side& side, const Side& opponent, Pair<T> shown) {
    shown = team.reduceAndSync(shown, Sum());
    T sums[K][chains] = {};
#pragma unroll
    for (int j = 0; j < N; j += packed) {
      const Packet<T> w = *reinterpret_cast<const Packet<T>*>(opponent.weights + j);
#pragma unroll
      for (int k = 0; k < K; k++) {
#pragma unroll
        for (int p = 0; p < packed; p++) {
          const T entry = side.table[k][j + p];
          sums[k][p % chains] = fma(side.second ? -entry : entry, w.at[p], sums[k][p % chains]);
        }
      }
    }
#pragma unroll
    for (int k = 0; k < K; k++) side.payoffs[k] = chains > 1 ? sums[k][0] + sums[k][chains - 1] : sums[k][0];
    return shown;
  }
  INLINE T payoff(const Side& side, const Side&, int k) const { return side.payoffs[k]; }
};

template <class T, int K, int Size>
INLINE void regretTile(const Args& args) {
  MG_SHARED(memory);
  Arena shared{memory};
  Lanes<Size> team(args, shared);
  shared.next += team.inBlock() * args.teamBytes;
  Tile<T, K, Size> game(args, team, shared);
  Matcher<T, Lanes<Size>, Tile<T, K, Size>>(args, team, game, shared).run();
}

// regret_tile_T_N_K_SIZE gives SIZE lanes to each game of at most N actions a side. The host reads
// these names, and takes the smallest tile that holds a game.
#define TILE(T, N, K, Size, maxThreads, minBlocks)   \
  static_assert(N == K * Size, "every lane is full"); \
  MG_KERNEL(regret_tile_##T##_##N##_##K##_##Size, maxThreads, minBlocks, Args) { regretTile<T, K, Size>(args); }

TILE(float, 4, 2, 2, 64, 8)
TILE(float, 8, 2, 4, 64, 8)
TILE(float, 12, 3, 4, 64, 6)
TILE(float, 16, 2, 8, 64, 6)
TILE(float, 24, 3, 8, 64, 4)
TILE(float, 32, 1, 32, 64, 8)
TILE(double, 4, 2, 2, 64, 6)
TILE(double, 16, 1, 16, 64, 6)
TILE(double, 32, 1, 32, 64, 4)
