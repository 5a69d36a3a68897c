// Regret matching for games too large for registers. Each block of a team keeps a slab of rows and
// a slab of columns, in shared memory if that holds them.
#include "regret.cuh"

// Strided is a thread's own elements of an array of its block.
template <class T>
struct Strided {
  T* first;
  INLINE T& operator[](int k) const { return first[k * blockDim.x]; }
};

template <class T, bool OnChip>
struct MemorySide {
  static constexpr bool slow = true;
  static constexpr int unroll = 1;

  Blocks& team;
  const bool second;
  const int actions, opposing, count;
  const int pitch;  // the most actions that a block has
  T *table, *weights;  // [opposing, pitch] and [actions]
  Strided<T> weight, recent, payoff;
  Strided<double> regret, sum;

  INLINE MemorySide(const Args& args, Blocks& team, bool second, Arena& shared)
      : team(team), second(second), actions(second ? args.cols : args.rows), opposing(second ? args.rows : args.cols),
        count((actions + team.size() - 1) / team.size()), pitch(min(actions, count * int(blockDim.x))) {
    table = take<T>(shared, size_t(opposing) * pitch);
    weight = {take<T>(shared, pitch)};
    recent = {take<T>(shared, pitch)};
    payoff = {take<T>(shared, pitch)};
    regret = {take<double>(shared, pitch)};
    sum = {take<double>(shared, pitch)};
    weights = team.scratch.take<T>(actions);
    if (OnChip && team.blocks == 1) weights = shared.take<T>(actions);
  }
  template <class E>
  INLINE E* take(Arena& shared, size_t size) {
    return (OnChip ? shared.take<E>(size) : team.scratch.take<E>(size * team.blocks) + size * team.member) + threadIdx.x;
  }
  INLINE int owned() const { return count; }

  template <class Payoff, class Map>
  INLINE void stage(const Payoff* a, Map map) {
    const int own = second ? 1 : opposing, other = second ? actions : 1;
    for (int k = 0, i = team.rank(); i < actions; k++, i += team.size()) {
#pragma unroll 4
      for (int j = 0; j < opposing; j++) table[j * pitch + k * blockDim.x] = (second ? -1 : 1) * map(a[i * own + j * other]);
    }
  }
  INLINE void load() {}

  INLINE void multiply(const T* against) {
    constexpr int chains = 8;
    for (int k = 0, i = team.rank(); i < actions; k++, i += team.size()) {
      const T* own = table + k * blockDim.x;
      T sums[chains] = {};
      int j = 0;
#pragma unroll 2
      for (; j + chains <= opposing; j += chains) {
#pragma unroll
        for (int p = 0; p < chains; p++) sums[p] = fma(own[(j + p) * pitch], against[j + p], sums[p]);
      }
#pragma unroll 1
      for (; j < opposing; j++) sums[0] = fma(own[j * pitch], against[j], sums[0]);
      payoff[k] = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    }
  }
};

template <class T, bool OnChip>
INLINE void regretSlab(const Args& args) {
  using Side = MemorySide<T, OnChip>;
  MG_SHARED(memory);
  Arena shared{memory};
  Blocks team(args, shared);
  Side row(args, team, false, shared), col(args, team, true, shared);
  Matcher<T, Blocks, Side>{args, team, row, col}.run();
}

MG_KERNEL(regret_slab_float_shared, 256, 1, Args) { regretSlab<float, true>(args); }
MG_KERNEL(regret_slab_float_global, 256, 1, Args) { regretSlab<float, false>(args); }
MG_KERNEL(regret_slab_double_shared, 256, 1, Args) { regretSlab<double, true>(args); }
MG_KERNEL(regret_slab_double_global, 256, 1, Args) { regretSlab<double, false>(args); }
