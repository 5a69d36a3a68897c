// The scheduler's state for warps and blocks. Sets of lanes and of warps are bit masks.
#pragma once

#include "fiber.h"
#include "region.h"

namespace standin {

struct Warp {
  Fiber* lanes;
  unsigned index;  // within the block
  // A live lane is running, in one of the next three sets, or at the block's barrier.
  unsigned alive, ready, waiting, sleeping;
  // What each waiting lane brought to its collective.
  uint64_t key[32];  // the operation above the mask
  uint64_t value[32];
  unsigned char source[32];
};

struct Block {
  Warp* warps;
  unsigned warpCount;
  unsigned readyWarps;  // may include warps that have since run out of ready lanes
  unsigned alive, arrived;
  bool vote;
  Site barrier;
  std::unique_ptr<Region> shared;
};

// schedule makes the given blocks, whose lanes are all ready, the running set. It returns the first fiber.
Fiber* schedule(Block* blocks, unsigned count, bool reverse);

// retire ends the current fiber. It returns the next, or null when the running set has finished.
Fiber* retire();

}  // namespace standin
