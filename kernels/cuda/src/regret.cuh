// Regret matching, as kernels.Step defines it, for a whole round in one launch. A team takes
// the next game from a queue when its own meets the tolerance, so none waits for a slow one.
//
// A Side is one player. It decides where the payoffs and the state are kept, and has:
//
//   second               whether it is the column player
//   actions              how many the player has
//   owned()              how many of them the thread looks after: its k-th is rank + k·size
//   regret, strategy, sum, payoff    arrays over those
//   weights              the whole strategy, up to scale, for the opponent to read
//   stage(a, map)        takes in a game, with map giving the row player's payoffs
//   load()               ends that, after a barrier; it may be called again at any time
//   multiply(weights)    sets payoff to the payoffs against the opponent's weights
#pragma once

#include "team.cuh"

template <class T, class Team, class Side>
struct Matcher {
  const Args& args;
  Team& team;
  Side &row, &col;
  T rowScale = 0, colScale = 0;  // what turns each side's weights into its strategy

  template <class Body>
  INLINE void each(Side& side, Body body) const {
#pragma unroll Side::unroll
    for (int k = 0; k < side.owned(); k++) {
      const int i = team.rank() + k * team.size();
      if (i < side.actions) body(k, i);
    }
  }

  // publish shows the opponent the weights that share(k) gives, and returns their sum.
  template <class Share>
  INLINE T publish(Side& side, Share share) {
    T mass = 0;
    each(side, [&](int k, int i) { mass += side.weights[i] = static_cast<T>(share(k)); });
    return team.reduceAndSync(mass, Sum());
  }

  INLINE T answer(Side& side, const Side& opponent, T scale, const Step& step) {
    side.multiply(opponent.weights);
    T expected = 0;
    each(side, [&](int k, int) { expected += side.payoff[k] * static_cast<T>(side.strategy[k]); });
    expected = team.reduce(expected, Sum());
    each(side, [&](int k, int) {
      const double instant = (side.payoff[k] - expected) * scale, regret = side.regret[k] + instant;
      side.regret[k] = regret * (regret > 0 ? step.positive : step.negative);
      side.strategy[k] = Max()(fma(step.predict, instant, side.regret[k]), 0.0);
    });
    T mass = publish(side, [&](int k) { return side.strategy[k]; });
    const bool none = !(mass > T(sizeof(T) == 4 ? 1e-30 : 1e-300));
    if (team.anyBeside(none)) {
      each(side, [&](int k, int) { side.strategy[k] = none ? 1 : side.strategy[k]; });
      mass = publish(side, [&](int k) { return side.strategy[k]; });
    }
    const T inverse = reciprocal(mass);
    each(side, [&](int k, int) {
      side.strategy[k] *= inverse;
      side.sum[k] = fma(step.weight, side.strategy[k], side.sum[k]);
    });
    return inverse;
  }

  // best is the most that an action of side wins against the opponent's average.
  INLINE T best(Side& side, Side& opponent) {
    team.sync();
    const T mass = publish(opponent, [&](int k) { return opponent.sum[k]; });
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
    const double uniform = reciprocal(double(side.actions)), *state = args.fresh ? nullptr : stateOf(game, side);
    each(side, [&](int k, int i) {
      side.regret[k] = state ? state[i] : 0;
      side.strategy[k] = state ? state[stride + i] : uniform;
      side.sum[k] = state ? state[2 * stride + i] : 0;
    });
  }

  INLINE void finish(Side& side, int game, bool finished, double* averages) {
    double total = 0;
    each(side, [&](int k, int) { total += side.sum[k]; });
    total = reciprocal(team.reduce(total, Sum()));
    if (!finished) return;
    const int stride = args.rows + args.cols;
    each(side, [&](int k, int i) {
      averages[size_t(game) * side.actions + i] = side.sum[k] * total;
      if (!args.state) return;
      double* state = stateOf(game, side);
      state[i] = side.regret[k], state[stride + i] = side.strategy[k], state[2 * stride + i] = side.sum[k];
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

      colScale = reciprocal(publish(col, [&](int k) { return col.strategy[k]; }));
      const int untilCheck = checkEvery - (args.done + ran) % checkEvery;
      const int length = team.leastBeside(working ? min(untilCheck, args.budget - ran) : checkEvery);
      for (int t = 0; t < length; t++) {
        const Step& step = args.steps[working ? ran + t : 0];
        rowScale = answer(row, col, colScale, step);
        colScale = answer(col, row, rowScale, step);
      }
      ran += working ? length : 0;

      const T gap = best(row, col) + best(col, row);
      const bool finished = working && (!finite || ran == args.budget || (length == untilCheck && gap <= limit));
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
