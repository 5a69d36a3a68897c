// The certificate, from the input and the strategies alone. With S = A − min(A):
//
//   gap = max_i (Sy)_i − min_j (xᵀS)_j      value = min(A) + the mean of those two
#include "team.cuh"

template <int Size>
INLINE void certify(const Args& args) {
  MG_SHARED(memory);
  Arena shared{memory};
  typename TeamOf<Size>::Type team(args, shared);
  // A team past the end repeats the last game, to keep step with its warp.
  const bool mine = team.index() < args.games;
  const int game = min(team.index(), args.games - 1), rows = args.rows, cols = args.cols;
  double *x = args.row + size_t(game) * rows, *y = args.col + size_t(game) * cols;

  Extent extent = scan(args, team, game, rows * cols);
  const bool finite = extent.merge(team);
  const double unit = unitOf(extent.low, extent.high), offset = extent.low * unit;
  const auto shifted = [&](double payoff) { return fma(payoff, unit, -offset); };

  // A NaN in a strategy makes all of its sums NaN, and so reaches the gap.
  double low = HUGE_VAL, high = 0, poison = 0;
  for (int j = team.rank(); j < cols; j += team.size()) {
    double sum = 0;
    withPayoffs(args, game, [&](auto* a) {
#pragma unroll 8
      for (int i = 0; i < rows; i++) sum = fma(x[i], shifted(a[i * cols + j]), sum);
    });
    low = Min()(sum, low);
    poison = fma(sum, 0.0, poison);
  }
  // A warp, or less, takes a few rows, so that its reads are adjacent.
  constexpr int width = Size == 0 ? 32 : Size, height = 4;
  for (int top = team.rank() / width * height; top < rows; top += team.size() / width * height) {
    double sums[height] = {};
    withPayoffs(args, game, [&](auto* a) {
#pragma unroll 1
      for (int j = team.rank() % width; j < cols; j += width) {
#pragma unroll
        for (int k = 0; k < height; k++) sums[k] = fma(y[j], shifted(a[min(top + k, rows - 1) * cols + j]), sums[k]);
      }
    });
#pragma unroll
    for (int k = 0; k < height; k++) {
      const double sum = Lanes<width>::reduce(sums[k], Sum());
      high = Max()(sum, high);
      poison = fma(sum, 0.0, poison);
    }
  }
  low = team.reduce(low, Min());
  high = team.reduce(high, Max());
  poison = team.reduceAndSync(poison, Sum());
  if (!mine) return;

  const double nan = __longlong_as_double(0x7ff8000000000000);
  if (!finite) {
    for (int i = team.rank(); i < rows; i += team.size()) x[i] = nan;
    for (int j = team.rank(); j < cols; j += team.size()) y[j] = nan;
  }
  if (team.rank() == 0) {
    if (*args.stop) poison = nan;  // the solver may have left without writing any strategy
    const double gap = Max()(high - low, 0.0) + poison, spread = shifted(extent.high);
    const double back = unit == 1 ? 1 : unit < 1 ? 0x1p600 : 0x1p-600;
    args.value[game] = finite ? (offset + (low + high) / 2 + poison) * back : nan;
    args.gap[game] = finite ? gap * back : nan;
    args.status[game] = !finite ? invalid : gap <= args.share * spread && gap <= args.absolute * unit ? solved : missed;
  }
}

// certify_SIZE gives each game SIZE lanes, or a block for 0.
MG_KERNEL(certify_4, 128, 8, Args) { certify<4>(args); }
MG_KERNEL(certify_8, 128, 8, Args) { certify<8>(args); }
MG_KERNEL(certify_32, 128, 8, Args) { certify<32>(args); }
MG_KERNEL(certify_0, 1024, 1, Args) { certify<0>(args); }
