// The operations in which a warp takes one row: moving samples, normalisation and the loss.

#include "nn.cuh"

#define EACH_COLUMN(j, width) for (int j = laneNumber(); j < (width); j += 32)

// A negative pick is a record that a later one replaces.
MG_KERNEL(nn_write, netThreads, 1, NetArgs) {
  const int row = warpNumber();
  if (row >= args.rows || args.picks[row] < 0) return;
  EACH_COLUMN(j, args.samples.width) args.samples.row(args.picks[row])[j] = args.in.row(row)[j];
}

MG_KERNEL(nn_read, netThreads, 1, NetArgs) {
  const int row = warpNumber();
  if (row >= args.rows) return;
  EACH_COLUMN(j, args.samples.width) args.in.row(row)[j] = args.samples.row(args.picks[row])[j];
}

// pickSample is Lesson.Pick.
INLINE int pickSample(u64 key, int row, int count) {
  u64 z = key + (u64(row) + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  z ^= z >> 31;
  return int(((z >> 32) * count + ((z & 0xffffffffull) * count >> 32)) >> 32);
}

// nn_draw chooses the minibatch, and copies its features.
MG_KERNEL(nn_draw, netThreads, 1, NetArgs) {
  const int row = warpNumber();
  if (row >= args.rows) return;
  int pick = args.rows == args.count ? row : pickSample(args.updates[args.progress->begun].key, row, args.count);
  if (args.list) pick = args.list[pick];
  if (laneNumber() == 0) args.picks[row] = pick;
  EACH_COLUMN(j, args.inputs) args.out.row(row)[j] = args.samples.row(pick)[j];
}

MG_KERNEL(nn_normalise, netThreads, 1, NetArgs) {
  const int row = warpNumber(), width = args.in.width;
  if (row >= args.rows) return;
  float *x = args.in.row(row), sum = 0, squares = 0;
  EACH_COLUMN(j, width) sum += x[j];
  const float mean = overWarp(sum, Sum()) / width;
  EACH_COLUMN(j, width) squares += (x[j] - mean) * (x[j] - mean);
  const float scale = 1 / sqrtf(overWarp(squares, Sum()) / width + normEpsilon);
  if (laneNumber() == 0) *args.scale.row(row) = scale;
  EACH_COLUMN(j, width) {
    x[j] = (x[j] - mean) * scale;
    args.out.row(row)[j] = rectify(fmaf(x[j], args.w[j], args.b[j]) + (args.add.cells ? args.add.row(row)[j] : 0));
  }
}

MG_KERNEL(nn_normalise_back, netThreads, 1, NetArgs) {
  const int row = warpNumber(), width = args.in.width;
  if (row >= args.rows) return;
  float *delta = args.in.row(row), *x = args.with.row(row), sum = 0, dot = 0;
  EACH_COLUMN(j, width) {
    sum += delta[j] * args.w[j];
    dot += delta[j] * args.w[j] * x[j];
  }
  const float mean = overWarp(sum, Sum()) / width, slope = overWarp(dot, Sum()) / width, scale = *args.scale.row(row);
  EACH_COLUMN(j, width) {
    args.out.row(row)[j] = (delta[j] * args.w[j] - mean - x[j] * slope) * scale;
    x[j] *= delta[j];
  }
}

// A Scoring is one row's outputs and labels. Each loss writes delta, and returns this lane's share.
struct Scoring {
  const float *outputs, *targets, *legal;
  float* delta;
  int actions;
  float weight;

  INLINE float squaredError() const {
    float loss = 0;
    EACH_COLUMN(j, actions) {
      const float miss = legal[j] != 0 ? outputs[j] - targets[j] : 0;
      loss += miss * miss;
      delta[j] = 2 * weight * miss;
    }
    return loss;
  }

  INLINE float crossEntropy() const {
    float top = -HUGE_VALF, sum = 0, mass = 0, loss = 0;
    EACH_COLUMN(j, actions) if (legal[j] != 0) top = Max()(outputs[j], top);
    top = overWarp(top, Max());
    EACH_COLUMN(j, actions) if (legal[j] != 0) sum += expf(outputs[j] - top), mass += targets[j];
    sum = overWarp(sum, Sum()), mass = overWarp(mass, Sum());
    EACH_COLUMN(j, actions) {
      delta[j] = 0;
      if (legal[j] == 0) continue;
      loss += targets[j] * (logf(sum) - (outputs[j] - top));
      delta[j] = weight * (expf(outputs[j] - top) * (mass / sum) - targets[j]);
    }
    return loss;
  }
};

MG_KERNEL(nn_score, netThreads, 1, NetArgs) {
  const int row = warpNumber(), actions = args.outputs;
  if (row >= args.rows) return;
  const float *targets = args.samples.row(args.picks[row]) + args.inputs, *rest = targets + 2 * actions;
  const Scoring s{args.in.row(row), targets, targets + actions, args.out.row(row), actions, rest[0]};
  float loss = overWarp(args.crossEntropy ? s.crossEntropy() : s.squaredError(), Sum());
  if (laneNumber() != 0) return;
  if (args.in.width > actions) {
    const float miss = s.outputs[actions] - rest[1];
    loss += args.valueWeight * miss * miss;
    s.delta[actions] = 2 * s.weight * args.valueWeight * miss;
  }
  args.with.row(row)[0] = s.weight * loss;
  args.with.row(row)[1] = s.weight;
}
