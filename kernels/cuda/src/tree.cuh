// The arithmetic of kernels.TreeSolver, on a kernels.TreeLayout whose width is a warp.
//
// Each lane keeps to its own information set and adds in the layout's order, and every product
// that meets a sum is an explicit fma. So all the kernels give the same bits, on any grid.
#pragma once

#include "common.cuh"

constexpr int width = 32;

// These three mirror treeplan.go, which describes each field.
enum Op : int { plantOnesOp, playCurrentOp, playAverageOp, updateOp, expectOp, bestOp };
struct __align__(16) Stage {
  Op op;
  int from, to, score;
};
struct TreeArgs {
  const Stage* stages;
  const int *rows, *parents, *starts, *entries;
  const double* coefficients;
  double *state, *cells, *scores;
  const Step* steps;
  int* cursors;
  const volatile unsigned* stop;
  double leastTotal;
  int variants, players, factors, coefficientCount, stateCells, cellCount;
  int first, loop, last;
  int budget, share, ticks;
};

// Loads are issued this many at a time, since a level's time is mostly the wait for them.
constexpr int inFlight = 4;

// eachCell calls use(cell, load(cell)) on a lane's cells in [from, to), in order. A load that
// followed a use could not be moved ahead of its stores.
template <class Load, class Use>
INLINE void eachCell(int from, int to, Load load, Use use) {
#pragma unroll 1
  for (; from < to; from += inFlight * width) {
    decltype(load(0)) loaded[inFlight];
#pragma unroll
    for (int k = 0; k < inFlight; k++) loaded[k] = load(from + k * width < to ? from + k * width : from);
#pragma unroll
    for (int k = 0; k < inFlight; k++)
      if (from + k * width < to) use(from + k * width, loaded[k]);
  }
}

struct Two {
  double a, b;
};
struct Three {
  double a, b, c;
};

// A Normaliser turns the weights of an information set into probabilities.
struct Normaliser {
  double scale, base;

  INLINE Normaliser(double total, double leastTotal, int actions) {
    const bool uniform = !(total > leastTotal);
    const double inverse = __drcp_rn(uniform ? double(actions) : total);
    scale = uniform ? 0 : inverse;
    base = uniform ? inverse : 0;
  }
  INLINE double operator()(double weight) const { return fma(weight, scale, base); }
};

// A Variant is one game's arrays, wherever they are kept.
//
// Going up, a player's u takes the place of its x, which only the others' sums read. The x that S
// needs is σ times the parent's, which is of a higher level and so still there.
struct Variant {
  const TreeArgs& args;
  int index;
  double *regret, *current, *sum, *cells;

  INLINE Variant(const TreeArgs& args, int index) : args(args), index(index) {
    const size_t field = size_t(args.variants) * args.stateCells;
    regret = args.state + size_t(index) * args.stateCells;
    current = regret + field;
    sum = current + field;
    cells = args.cells + size_t(index) * args.cellCount;
  }

  static INLINE int lane() { return threadIdx.x % width; }

  // u = Σ coefficient · Π cells
  INLINE void sumRow(int row) const {
    const double* coefficients = args.coefficients + size_t(index) * args.coefficientCount;
    const int start = __ldg(args.starts + row), pitch = (1 + args.factors) * width;
    const int* entry = args.entries + size_t(start) * pitch + lane();
    double u = 0;
#pragma unroll 1
    for (int left = __ldg(args.starts + row + 1) - start; left > 0; left -= inFlight, entry += inFlight * pitch) {
      double coefficient[inFlight], reach[inFlight];
      auto position = [&](int k, int column) { return __ldg(entry + (k < left ? k * pitch : 0) + column * width); };
#pragma unroll
      for (int k = 0; k < inFlight; k++) {
        coefficient[k] = __ldg(coefficients + position(k, 0));
        reach[k] = cells[position(k, 1)];
      }
#pragma unroll 1
      for (int factor = 2; factor <= args.factors; factor++) {
#pragma unroll
        for (int k = 0; k < inFlight; k++) reach[k] *= cells[position(k, factor)];
      }
#pragma unroll
      for (int k = 0; k < inFlight; k++)
        if (k < left) u = fma(coefficient[k], reach[k], u);
    }
    cells[row * width + lane()] = u;
  }

  // An Infoset is a lane of a slice. Its cells are width apart.
  struct Infoset {
    int slice, from, to;
    INLINE int actions() const { return unsigned(to - from) / width; }
  };
  INLINE Infoset infoset(int slice) const {
    return {slice, __ldg(args.rows + slice) * width + lane(), __ldg(args.rows + slice + 1) * width + lane()};
  }
  INLINE double above(Infoset set) const { return cells[__ldg(args.parents + set.slice * width + lane())]; }

  INLINE Normaliser average(Infoset set) const {
    double total = 0;
    eachCell(set.from, set.to, [&](int i) { return sum[i]; }, [&](int, double s) { total += s; });
    return {total, args.leastTotal, set.actions()};
  }

  // x = the parent's x times σ, or times S normalised
  INLINE void play(Infoset set, bool averaged) const {
    const double reach = above(set);
    if (averaged) {
      const Normaliser share = average(set);
      eachCell(set.from, set.to, [&](int i) { return sum[i]; }, [&](int i, double s) { cells[i] = share(s) * reach; });
    } else {
      eachCell(set.from, set.to, [&](int i) { return current[i]; }, [&](int i, double p) { cells[i] = p * reach; });
    }
  }

  // learn takes a step, and returns σ·u from before it.
  INLINE double learn(Infoset set, const Step* step) const {
    const double reach = above(set), weight = __ldg(&step->weight);
    double value = 0, total = 0;
    eachCell(set.from, set.to, [&](int i) { return Three{current[i], cells[i], sum[i]}; }, [&](int i, Three loaded) {
      const auto [p, u, s] = loaded;
      value = fma(p, u, value);
      sum[i] = fma(weight, p * reach, s);
    });
    const double positive = __ldg(&step->positive), negative = __ldg(&step->negative), predict = __ldg(&step->predict);
    eachCell(set.from, set.to, [&](int i) { return Two{cells[i], regret[i]}; }, [&](int i, Two loaded) {
      const double r = loaded.a - value, added = loaded.b + r, kept = added * (added > 0 ? positive : negative);
      const double liking = Max()(fma(predict, r, kept), 0.0);
      regret[i] = kept;
      current[i] = liking;
      total += liking;
    });
    const Normaliser share(total, args.leastTotal, set.actions());
    eachCell(set.from, set.to, [&](int i) { return current[i]; }, [&](int i, double liking) { current[i] = share(liking); });
    return value;
  }

  // judge returns the mean of u under S, or the largest.
  INLINE double judge(Infoset set, Op op) const {
    const Normaliser share = average(set);
    double mean = 0, most = -HUGE_VAL;
    eachCell(set.from, set.to, [&](int i) { return Two{sum[i], cells[i]}; }, [&](int, Two loaded) {
      mean = fma(share(loaded.a), loaded.b, mean);
      most = Max()(loaded.b, most);
    });
    return op == bestOp ? most : mean;
  }

  // run has the whole block do a stage, whose results it may read after a barrier. Going up, the
  // warps share out the rows first, so that a level of few slices with many actions occupies them.
  template <bool Scores>
  INLINE void run(Stage stage, const Step* step) const {
    const int warp = threadIdx.x / width, warps = blockDim.x / width;
    if (stage.op == plantOnesOp) {
      if (warp == 0) cells[lane()] = 1;
      return;
    }
    if (stage.op < updateOp) {
      for (int slice = stage.from + warp; slice < stage.to; slice += warps) play(infoset(slice), Scores && stage.op == playAverageOp);
      return;
    }
    for (int row = __ldg(args.rows + stage.from) + warp, end = __ldg(args.rows + stage.to); row < end; row += warps) sumRow(row);
    __syncthreads();
    for (int slice = stage.from + warp; slice < stage.to; slice += warps) {
      const Infoset set = infoset(slice);
      const double value = set.actions() == 1 ? cells[set.from] : Scores ? judge(set, stage.op) : learn(set, step);
      cells[args.stateCells + slice * width + lane()] = value;
      if (Scores && stage.score >= 0 && lane() == 0) args.scores[size_t(index) * 2 * args.players + stage.score] = value;
    }
  }
};
