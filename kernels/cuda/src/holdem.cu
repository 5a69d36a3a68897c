// The kernels for hold'em, in the order of a pass. Each node has a row on each of its boards, which holds
// the opponent's reach on the way down, and the player's values on the way up. Hands meet only at the
// terminals, so elsewhere a thread takes one hand through a whole limb with no barrier.
#include "common.cuh"

// These mirror packages endgame and kernels, and holdemplan.go, which describes each field.
constexpr int handBlock = 16, scanRun = 15;
constexpr float leastRegret = 0x1p-63f, leastReach = 0x1p-24f, leastSum = 0x1p-100f;

struct HoldemNode {
  int slot, source[2], player;
  int first, count, row, index;
  float stake[2];
  int shown, paces;
};
struct HoldemLimb {
  int from, to, slot, deal, source[2];
};
struct HoldemBoard {
  long long start[2];
  int hands[2];
  float count;
  int firstRow;
};
struct alignas(16) HoldemMarks {
  unsigned short ties[3][2], same;
  unsigned char cards[2];
};
struct HoldemArgs {
  float *regrets, *played, *sums, *rows;
  const HoldemNode *decisions, *terminals;
  const HoldemLimb* limbs;
  const HoldemBoard* boards;
  const float *paces, *weights, *locks;
  const int* lockAt;
  const HoldemMarks* marks;
  const unsigned short *order, *bounds, *parents, *places, *alike;
  int stride, nodeCount, boardCount, symmetries, scanned, trunkTerminals, dealtTerminals;
  int player, scoring, firstLimb, firstBoard, walkedBoards;
  float positive, negative, predict, keep, gain;
};

// A Seat is a thread's hand on its board, in the limb that its block walks.
struct Seat {
  HoldemLimb limb;
  int board, hand, hands, stride;
  float* rows;
  long long start;

  INLINE Seat(const HoldemArgs& args, int player) : stride(args.stride) {
    const int across = (stride + blockDim.x - 1) / blockDim.x, task = blockIdx.x / across;
    limb = args.limbs[args.firstLimb + task / args.walkedBoards];
    board = args.firstBoard + task % args.walkedBoards;
    hand = blockIdx.x % across * blockDim.x + threadIdx.x;
    const HoldemBoard& b = args.boards[board];
    hands = b.hands[player], start = b.start[player];
    rows = args.rows + size_t(b.firstRow) * stride + hand;
  }
  INLINE float& at(int slot) const { return rows[size_t(slot) * stride]; }
};

// A Choice is the hand's cells at a decision.
struct Choice {
  long long first;
  const float* lock = nullptr;

  INLINE Choice(const HoldemArgs& args, const Seat& seat, const HoldemNode& node) {
    const int within = seat.hand / handBlock * node.count * handBlock + seat.hand % handBlock;
    first = seat.start + static_cast<long long>(node.row) * ((seat.hands + handBlock - 1) / handBlock * handBlock) + within;
    const int at = args.lockAt ? args.lockAt[size_t(seat.board) * args.nodeCount + node.index] : -1;
    if (at >= 0 && args.locks[at + within] >= 0) lock = args.locks + at + within;
  }
  INLINE long long cell(int action) const { return first + action * handBlock; }
  // weight is in proportion to the current σ, or in scoring to the average.
  INLINE float weight(const HoldemArgs& args, int action) const {
    if (lock) return lock[action * handBlock];
    return args.scoring ? fmaxf(args.sums[cell(action)], leastSum) : fmaxf(args.played[cell(action)], leastRegret);
  }
};

// reach(child) = reach·σ at the opponent's nodes, and S = Keep·S + Gain·max(reach, LeastReach)·σ.
MG_KERNEL(holdem_down, 128, 12, HoldemArgs) {
  const int opponent = 1 - args.player;
  const Seat seat(args, opponent);
  if (seat.hand >= seat.hands) return;
  if (seat.board > 0) {
    const int parent = args.parents[(seat.board * 2 + opponent) * args.stride + seat.hand];
    seat.at(seat.limb.slot) = args.rows[size_t(args.player ? seat.limb.source[1] : seat.limb.source[0]) * args.stride + parent];
  } else if (seat.limb.slot == 0) {
    seat.at(0) = 1;
  }
  for (int k = seat.limb.from; k < seat.limb.to; k++) {
    const HoldemNode& node = args.decisions[k];
    if (node.player != opponent) continue;
    const Choice choice(args, seat, node);
    const int count = node.count, first = node.first;
    const float reach = seat.at(node.source[args.player]);
    float total = 0;
    for (int a = 0; a < count; a++) total += choice.weight(args, a);
    const float inverse = reciprocal(total), gain = args.gain * fmaxf(reach, leastReach);
    for (int a = 0; a < count; a++) {
      const float share = choice.weight(args, a) * inverse;
      seat.at(first + a) = reach * share;
      if (!args.scoring) args.sums[choice.cell(a)] = fmaf(gain, share, args.keep * args.sums[choice.cell(a)]);
    }
  }
}

INLINE float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
INLINE float2 operator-(float2 a, float2 b) { return {a.x - b.x, a.y - b.y}; }

// sumBefore is the sum of x over the block's earlier threads. It needs a cell for each warp.
INLINE float2 sumBefore(float2 x, float2* warps) {
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
  auto from = [&](float2 value, int back) {
    const float2 got{__shfl_sync(wholeWarp, value.x, lane - back), __shfl_sync(wholeWarp, value.y, lane - back)};
    return lane >= back ? got : float2{0, 0};
  };
#pragma unroll
  for (int back = 1; back < 32; back *= 2) x = x + from(x, back);
  if (lane == warpSize - 1) warps[warp] = x;
  x = from(x, 1);
  __syncthreads();
  for (int earlier = 0; earlier < warp; earlier++) x = x + warps[earlier];
  return x;
}

// A block settles two terminals. It lists the opponent's hands by strength, first all and then those that
// hold each card, and takes one running sum over all the lists. What a hand beats, ties with and blocks
// are differences of that.
MG_KERNEL(holdem_settle, 256, 4, HoldemArgs) {
  MG_SHARED(memory);
  float2 *warps = reinterpret_cast<float2*>(memory), *reach = warps + 8, *sums = reach + args.stride + 1;
  const int trunkPairs = (args.trunkTerminals + 1) / 2, dealtPairs = max((args.dealtTerminals + 1) / 2, 1);
  const int beyond = static_cast<int>(blockIdx.x) - trunkPairs, board = beyond < 0 ? 0 : 1 + beyond / dealtPairs;
  const int one = beyond < 0 ? 2 * blockIdx.x : args.trunkTerminals + beyond % dealtPairs * 2;
  const int other = min(one + 1, args.trunkTerminals + (beyond < 0 ? 0 : args.dealtTerminals) - 1);
  const HoldemNode &x = args.terminals[one], &y = args.terminals[other];
  const HoldemBoard& b = args.boards[board];
  const int p = args.player, own = board * 2 + p, theirs = board * 2 + 1 - p, others = b.hands[1 - p];
  auto row = [&](int slot) { return args.rows + size_t(b.firstRow + slot) * args.stride; };

  const float *inX = row(x.source[p]), *inY = row(y.source[p]), *weights = args.weights + theirs * args.stride;
  for (int h = threadIdx.x; h <= others; h += blockDim.x) {
    reach[h] = h < others ? float2{weights[h] * inX[h], weights[h] * inY[h]} : float2{0, 0};
  }
  __syncthreads();

  const unsigned short* order = args.order + theirs * args.scanned + threadIdx.x;
  float2 run[scanRun], total{0, 0};
#pragma unroll
  for (int k = 0; k < scanRun; k++) {
    run[k] = total;
    total = total + reach[order[k * blockDim.x]];
  }
  const float2 before = sumBefore(total, warps);
#pragma unroll
  for (int k = 0; k < scanRun; k++) sums[threadIdx.x * scanRun + k] = before + run[k];
  __syncthreads();

  const unsigned short* bounds = args.bounds + theirs * 64;
  float *outX = row(x.slot), *outY = row(y.slot);
  const float stakeX = x.stake[p], stakeY = y.stake[p];
  const bool shownX = x.shown, shownY = y.shown;
  for (int h = threadIdx.x; h < b.hands[p]; h += blockDim.x) {
    const HoldemMarks marks = args.marks[own * args.stride + h];
    float2 met = reach[marks.same], won{0, 0};
#pragma unroll
    for (int k = 0; k < 3; k++) {
      const int list = k == 0 ? 0 : 1 + marks.cards[k - 1];
      const float2 start = sums[bounds[list]], end = sums[bounds[list + 1]];
      met = k == 0 ? met + (end - start) : met - (end - start);
      if (shownX || shownY) {
        const float2 lead = (sums[marks.ties[k][0]] - start) - (end - sums[marks.ties[k][1]]);
        won = k == 0 ? lead : won - lead;
      }
    }
    outX[h] = stakeX * (shownX ? won.x : met.x);
    outY[h] = stakeY * (shownY ? won.y : met.y);
  }
}

// The opponent's nodes add their children. The player's update R and take σ·u, or in scoring the best.
MG_KERNEL(holdem_up, 128, 8, HoldemArgs) {
  const Seat seat(args, args.player);
  if (seat.hand >= seat.hands) return;
  for (int k = seat.limb.to - 1; k >= seat.limb.from; k--) {
    const HoldemNode& node = args.decisions[k];
    const int count = node.count, first = node.first, slot = node.slot;
    float value = 0;
    if (node.player != args.player) {
      for (int a = 0; a < count; a++) value += seat.at(first + a);
      seat.at(slot) = value;
      continue;
    }
    const Choice choice(args, seat, node);
    if (args.scoring && !choice.lock) {
      value = -HUGE_VALF;
      for (int a = 0; a < count; a++) value = fmaxf(value, seat.at(first + a));
    } else {
      float total = 0;
      for (int a = 0; a < count; a++) {
        const float weight = choice.weight(args, a);
        total += weight, value = fmaf(weight, seat.at(first + a), value);
      }
      value = __fdiv_rn(value, total);
    }
    seat.at(slot) = value;
    for (int a = 0; a < count && !args.scoring; a++) {
      const float instant = args.paces[node.paces + a] * (seat.at(first + a) - value), sum = args.regrets[choice.cell(a)] + instant;
      const float regret = sum * (sum > 0 ? args.positive : args.negative);
      args.regrets[choice.cell(a)] = regret;
      if (args.played != args.regrets) args.played[choice.cell(a)] = fmaf(args.predict, instant, regret);
    }
  }
}

// A deal's value is the sum over the rivers, and the mean over the hands that are alike.
MG_KERNEL(holdem_gather, 128, 4, HoldemArgs) {
  const Seat seat(args, args.player);
  if (seat.hand >= seat.hands) return;
  float sum = 0;
  for (int k = 0; k < args.symmetries; k++) {
    const int hand = args.symmetries > 1 ? args.alike[(args.player * args.stride + seat.hand) * args.symmetries + k] : seat.hand;
#pragma unroll 8
    for (int board = 1; board < args.boardCount; board++) {
      const HoldemBoard& b = args.boards[board];
      const int place = args.places[(board * 2 + args.player) * args.stride + hand];
      if (place < b.hands[args.player]) sum = fmaf(b.count, args.rows[size_t(b.firstRow + seat.limb.slot) * args.stride + place], sum);
    }
  }
  seat.at(seat.limb.deal) = sum * reciprocal(float(args.symmetries));
}
