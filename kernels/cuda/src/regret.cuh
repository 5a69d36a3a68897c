// Regret matching, as kernels.Step defines it, for a whole round in one launch. A team takes
// the next game from a queue when its own meets the tolerance, so none waits for a slow one.
//
// A Side is one player. It decides where the payoffs and the state are kept, and has:
//
//   second               whether it is the column player
//   actions              how many the player has
//   owned()              how many of them the thread looks after: its k-th is rank + k·size
//   regret, sum          float64 arrays over those: R, and S as of the last check
//   weight, recent, payoff    arrays of T over those: σ up to scale, what S lacks, and u up to scale
//   weights              all the weights, for the opponent to read
//   stage(a, map)        takes in a game, with map giving the row player's payoffs
//   load()               ends that, after a barrier; it may be called again at any time
//   multiply(weights)    sets payoff to the payoffs against the opponent's weights
#pragma once

#include "team.cuh"

template <class T, class Team, class Side>
struct Matcher {
  // No weight is less, which makes play uniform when no regret is positive. Its square is normal.
  static constexpr T leastWeight = sizeof(T) == 4 ? 1e-15 : 1e-100;

  const Args& args;
  Team& team;
  Side &row, &col;
  // Of the player who moved last: what turns its weights into σ, and what the other can expect.
  // Summing both in one reduction leaves one barrier for each move.
  T scale = 0, reply = 0;

  template <class Body>
  INLINE void each(Side& side, Body body) const {
#pragma unroll Side::unroll
    for (int k = 0; k < side.owned(); k++) {
      const int i = team.rank() + k * team.size();
      if (i < side.actions) body(k, i);
    }
  }

  // publish shows the opponent the weights that share(k) gives. It returns their sum, and their
  // product with the side's payoffs.
  template <class Share>
  INLINE Pair<T> publish(Side& side, Share share) {
    Pair<T> sums = {};
    each(side, [&](int k, int i) {
      const T weight = side.weights[i] = share(k);
      sums.first += weight;
      sums.second = fma(weight, side.payoff[k], sums.second);
    });
    return team.reduceAndSync(sums, Sum());
  }

  INLINE void answer(Side& side, const Side& opponent, const Step& step) {
    side.multiply(opponent.weights);
    const Pair<T> sums = publish(side, [&](int k) {
      const double instant = fma(side.payoff[k], scale, -reply), regret = side.regret[k] + instant;
      side.regret[k] = regret * (regret > 0 ? step.positive : step.negative);
      return side.weight[k] = Max()(static_cast<T>(fma(step.predict, instant, side.regret[k])), leastWeight);
    });
    const T inverse = reciprocal(sums.first), due = inverse * static_cast<T>(step.weight);
    reply = -sums.second * scale * inverse;
    scale = inverse;
    each(side, [&](int k, int) { side.recent[k] = fma(due, side.weight[k], side.recent[k]); });
  }

  // resume shows the column player's weights, and for a new game works out scale and reply.
  INLINE void resume(bool fresh) {
    if (!team.anyBeside(fresh)) {
      each(col, [&](int k, int i) { col.weights[i] = col.weight[k]; });
      team.sync();
      return;
    }
    const T rowScale = reciprocal(publish(row, [&](int k) { return row.weight[k]; }).first);
    col.multiply(row.weights);
    const Pair<T> sums = publish(col, [&](int k) { return col.weight[k]; });
    if (!fresh) return;
    scale = reciprocal(sums.first);
    reply = -sums.second * rowScale * scale;
  }

  // best is the most that an action of side wins against the opponent's average.
  INLINE T best(Side& side, Side& opponent, bool flush) {
    const T mass = publish(opponent, [&](int k) {
      if (flush) opponent.sum[k] += opponent.recent[k], opponent.recent[k] = 0;
      return static_cast<T>(opponent.sum[k]);
    }).first;
    side.multiply(opponent.weights);
    T most = -HUGE_VALF;
    each(side, [&](int k, int) { most = Max()(side.payoff[k], most); });
    return team.reduceAndSync(most, Max()) * reciprocal(mass);
  }

  INLINE double* stateOf(int game, const Side& side) const {
    return args.state + size_t(game) * 3 * (args.rows + args.cols) + (side.second ? args.rows : 0);
  }

  INLINE void begin(Side& side, int game) {
    const int stride = args.rows + args.cols;
    const double* state = args.fresh ? nullptr : stateOf(game, side);
    each(side, [&](int k, int i) {
      side.regret[k] = state ? state[i] : 0;
      side.weight[k] = state ? static_cast<T>(state[stride + i]) : 1;
      side.sum[k] = state ? state[2 * stride + i] : 0;
      side.recent[k] = side.payoff[k] = 0;
    });
  }

  INLINE void finish(Side& side, int game, bool finished, double* averages) {
    Pair<double> totals = {};
    each(side, [&](int k, int) { totals.first += side.sum[k], totals.second += side.weight[k]; });
    totals = team.reduce(totals, Sum());
    if (!finished) return;
    const int stride = args.rows + args.cols;
    each(side, [&](int k, int i) {
      averages[size_t(game) * side.actions + i] = side.sum[k] * reciprocal(totals.first);
      if (!args.state) return;
      double* state = stateOf(game, side);
      state[i] = side.regret[k];
      state[stride + i] = side.weight[k] * reciprocal(totals.second);
      state[2 * stride + i] = side.sum[k];
    });
  }

  INLINE void run() {
    // The check works in T, so it leaves a margin by which the certificate is sure to agree.
    constexpr double margin = sizeof(T) == 4 ? 5e-7 : 2e-15;
    int game = 0, ran = 0;
    T limit = 0;
    bool wanting = true, working = false, finite = true;
    // Teams that share a warp do everything together, and keep only what they asked for.
    for (;;) {
      if (team.anyBeside(wanting)) {
        const bool asks = wanting && team.rank() == 0;
        const unsigned next = team.reduce(asks ? atomicAdd(args.counters, 1u) : 0u, Sum());
        const bool starts = wanting && next < unsigned(args.games);
        if (wanting) working = starts, wanting = false;
        if (!team.anyBeside(working)) return;

        if (starts) game = next, ran = 0;
        Extent extent = scan(args, team, game, starts ? args.rows * args.cols : 0);
        const bool allFinite = extent.merge(team);
        if (starts) {
          const double unit = unitOf(extent.low, extent.high), offset = extent.low * unit;
          const double spread = fma(extent.high, unit, -offset), scale = spread > 0 ? reciprocal(spread) : 1;
          withPayoffs(args, game, [&](auto* a) {
            const auto centred = [&](double payoff) { return static_cast<T>(fma(fma(payoff, unit, -offset), scale, -0.5)); };
            row.stage(a, centred);
            col.stage(a, centred);
          });
          begin(row, game);
          begin(col, game);
          finite = allFinite;
          const double bound = Min()(Min()(args.share, args.absolute * unit * scale), 2.0);
          limit = static_cast<T>(spread == 0 && bound >= 0 ? 2 : bound - margin);
        }
        team.sync();
        row.load();
        col.load();
      }

      resume(working && ran == 0);
      // A neighbour may cut the run to the next check short, which must leave no trace.
      const int untilCheck = min(checkEvery - (args.done + ran) % checkEvery, args.budget - ran);
      const int length = team.leastBeside(working ? untilCheck : checkEvery);
#pragma unroll 1
      for (int t = 0; t < length; t++) {
        const Step& step = args.steps[working ? ran + t : 0];
        answer(row, col, step);
        answer(col, row, step);
      }
      ran += working ? length : 0;

      const bool due = length == untilCheck;
      const T conceded = best(row, col, due), gap = conceded + best(col, row, due);
      const bool finished = working && due && (!finite || ran == args.budget || gap <= limit);
      if (team.anyBeside(finished)) {
        finish(row, game, finished, args.row);
        finish(col, game, finished, args.col);
        if (finished && team.rank() == 0) args.ran[game] = finite ? ran : 0;
        wanting = finished;
      }
      if (Side::slow && team.reduce(team.rank() == 0 ? *args.stop : 0u, Max())) return;
    }
  }
};
