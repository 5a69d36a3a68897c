// Regret matching with the payoffs and the state in registers. Each thread owns K rows and K
// columns of a game that has at most N of either.
#include "regret.cuh"

template <class T, int N, int K, class Team>
struct RegisterSide {
  static constexpr bool slow = false;
  static constexpr int unroll = K;
  struct alignas(16) Packet {
    T at[16 / sizeof(T)];
  };
  static constexpr int pitch = N + 1, packed = 16 / sizeof(T), chains = K > 1 ? 1 : 2;
  static constexpr int held = N < 88 ? N : 88;  // what registers have room for; the rest stays staged
  static_assert(N % packed == 0, "weights are read 16 bytes at a time");

  const Team& team;
  const bool second;
  const int actions, opposing;
  T *weights, *staged;  // [N] and [N, pitch], in shared memory and padded with zeros
  T table[K][held] = {}, weight[K] = {}, recent[K] = {}, payoff[K] = {};
  double regret[K] = {}, sum[K] = {};

  INLINE RegisterSide(const Args& args, const Team& team, bool second, T* staged, Arena& shared)
      : team(team), second(second), actions(second ? args.cols : args.rows), opposing(second ? args.rows : args.cols),
        weights(shared.take<T>(N)), staged(staged) {
    for (int i = team.rank(); i < N; i += team.size()) weights[i] = 0;
  }
  INLINE constexpr int owned() const { return K; }

  // The row player stages the game for both, so that it is read in order, and only once.
  template <class Payoff, class Map>
  INLINE void stage(const Payoff* a, Map map) {
    if (second) return;
#pragma unroll 4
    for (int cell = team.rank(); cell < actions * opposing; cell += team.size()) {
      const int i = static_cast<int>((cell + 0.5f) * reciprocal(float(opposing)));
      staged[cell + i * (pitch - opposing)] = map(a[cell]);
    }
  }

  INLINE T entry(int k, int j) const {
    const int i = min(team.rank() + k * team.size(), N - 1);
    return second ? -staged[j * pitch + i] : staged[i * pitch + j];
  }

  INLINE void load() {
#pragma unroll
    for (int k = 0; k < K; k++) {
#pragma unroll
      for (int j = 0; j < held; j++) table[k][j] = entry(k, j);
    }
  }

  INLINE void multiply(const T* against) {
    T sums[K][chains] = {};
#pragma unroll
    for (int j = 0; j < N; j += packed) {
      const Packet w = *reinterpret_cast<const Packet*>(against + j);
#pragma unroll
      for (int k = 0; k < K; k++) {
#pragma unroll
        for (int p = 0; p < packed; p++) {
          sums[k][p % chains] = fma(j < held ? table[k][j + p] : entry(k, j + p), w.at[p], sums[k][p % chains]);
        }
      }
    }
#pragma unroll
    for (int k = 0; k < K; k++) {
      payoff[k] = sums[k][0];
#pragma unroll
      for (int p = 1; p < chains; p++) payoff[k] += sums[k][p];
    }
  }
};

template <class T, int N, int K, int Size>
INLINE void regretTile(const Args& args) {
  using Team = typename TeamOf<Size>::Type;
  using Side = RegisterSide<T, N, K, Team>;
  MG_SHARED(memory);
  Arena shared{memory};
  Team team(args, shared);
  shared.next += team.inBlock() * args.teamBytes;
  T* staged = shared.take<T>(N * Side::pitch);
  for (int cell = team.rank(); cell < N * Side::pitch; cell += team.size()) staged[cell] = 0;
  Side row(args, team, false, staged, shared), col(args, team, true, staged, shared);
  team.sync();
  Matcher<T, Team, Side>{args, team, row, col}.run();
}

// regret_tile_T_N_K_SIZE gives each game SIZE lanes, or a block for 0. The host reads these
// names, and takes the smallest tile that holds a game.
#define TILE(T, N, K, Size, maxThreads, minBlocks) \
  MG_KERNEL(regret_tile_##T##_##N##_##K##_##Size, maxThreads, minBlocks, Args) { regretTile<T, N, K, Size>(args); }

TILE(float, 4, 2, 2, 64, 6)
TILE(float, 12, 3, 4, 64, 4)
TILE(float, 16, 2, 8, 64, 6)
TILE(float, 32, 1, 32, 64, 6)
TILE(float, 64, 1, 0, 64, 4)
TILE(float, 100, 1, 0, 128, 2)
TILE(float, 128, 1, 0, 128, 2)
TILE(double, 4, 2, 2, 64, 6)
TILE(double, 16, 1, 16, 64, 6)
TILE(double, 32, 1, 32, 64, 4)
