// Barriers, warp collectives, and the choice of the next fiber.
//
// The order is as unfair as CUDA allows: the first ready lane of the current warp runs, and another
// warp gets a turn only when this one is stuck; likewise for blocks. A thread that lacks a barrier
// therefore runs far ahead of the data it needs, in one of the two directions.
#include "warp.h"

#include <cstring>

#include "scheduler.h"

namespace standin {

bool progressed;

namespace {

// How many times every block may be woken, with nothing happening, before that counts as deadlock.
constexpr unsigned maxIdleRounds = 1000;

Block* blocks;
unsigned blockCount;
bool reversed;
unsigned idleTurns;

const char* const collectiveNames[] = {"__syncwarp",    "__shfl_sync", "__shfl_xor_sync",
                                       "__ballot_sync", "__any_sync",  "__all_sync"};

unsigned lowest(unsigned set) { return __builtin_ctz(set); }
unsigned first(unsigned set) { return reversed ? 31 - __builtin_clz(set) : lowest(set); }

const char* baseName(Site site) {
  const char* slash = strrchr(site.file, '/');
  return slash ? slash + 1 : site.file;
}

Fiber* takeFrom(Warp& warp) {
  unsigned lane = first(warp.ready);
  warp.ready &= ~(1u << lane);
  return &warp.lanes[lane];
}

Fiber* takeFrom(Block& block) {
  while (block.readyWarps) {
    Warp& warp = block.warps[first(block.readyWarps)];
    if (warp.ready) return takeFrom(warp);
    block.readyWarps &= ~(1u << warp.index);
  }
  return nullptr;
}

void wakeSleepers(Block& block) {
  for (unsigned w = 0; w < block.warpCount; w++) {
    Warp& warp = block.warps[w];
    warp.ready |= warp.sleeping;
    warp.sleeping = 0;
    if (warp.ready) block.readyWarps |= 1u << w;
  }
}

// The barrier opens when every live thread is at it, so a stuck block has a lane in a collective.
[[noreturn]] void failStuck(Block& block) {
  Warp* warp = block.warps;
  while (!warp->waiting) warp++;
  unsigned lane = lowest(warp->waiting), mask = warp->key[lane], absent = 0;
  for (unsigned rest = mask & warp->alive; rest; rest &= rest - 1) {
    unsigned other = lowest(rest);
    if (!(warp->waiting >> other & 1) || warp->key[other] != warp->key[lane]) absent = other;
  }
  Site here = warp->lanes[lane].site, there = warp->lanes[absent].site;
  current = &warp->lanes[lane];
  failLaunch(LAUNCH_FAILED, "deadlock: %s at %s:%d with mask 0x%08x waits for lane %u, which waits at %s:%d",
             collectiveNames[warp->key[lane] >> 32], baseName(here), here.line, mask, absent, baseName(there),
             there.line);
}

Fiber* nextBeyondWarp() {
  Block* block = current->block;
  if (Fiber* next = takeFrom(*block)) return next;
  unsigned at = block - blocks;
  for (unsigned turn = 0; turn < blockCount; turn++) {
    at = (at + (reversed ? blockCount - 1 : 1)) % blockCount;
    if (!blocks[at].alive) continue;
    wakeSleepers(blocks[at]);
    Fiber* next = takeFrom(blocks[at]);
    if (!next) failStuck(blocks[at]);
    idleTurns = progressed ? 0 : idleTurns + 1;
    progressed = false;
    if (idleTurns > maxIdleRounds * blockCount) {
      current = next;
      failLaunch(LAUNCH_FAILED, "deadlock: spinning at %s:%d for something that no running thread does",
                 baseName(next->site), next->site.line);
    }
    return next;
  }
  return nullptr;
}

inline Fiber* nextFiber(Warp& warp) { return warp.ready ? takeFrom(warp) : nextBeyondWarp(); }

// Releases the lanes named by this one's mask, if all that are alive wait in the same collective.
// One that waits in another is no error yet: it may come here afterwards.
void tryCollective(Warp& warp, unsigned lane) {
  uint64_t key = warp.key[lane];
  unsigned group = key & warp.alive, votes = 0;
  if (group & ~warp.waiting) return;
  for (unsigned rest = group; rest; rest &= rest - 1) {
    unsigned i = lowest(rest);
    if (warp.key[i] != key) return;
    votes |= (warp.value[i] & 1) << i;
  }
  auto what = static_cast<Collective>(key >> 32);
  bool shuffles = what == Collective::shuffle || what == Collective::shuffleXor;
  for (unsigned rest = group; rest; rest &= rest - 1) {
    unsigned i = lowest(rest), source = warp.source[i];
    if (shuffles && !(group >> source & 1)) {
      current = &warp.lanes[i];
      failLaunch(LAUNCH_FAILED, "%s at %s:%d with mask 0x%08x reads lane %u, which %s", collectiveNames[key >> 32],
                 baseName(current->site), current->site.line, static_cast<unsigned>(key), source,
                 key >> source & 1 ? "has exited" : "is not in the mask");
    }
    warp.lanes[i].result = shuffles ? warp.value[source] : votes;
  }
  warp.waiting &= ~group;
  warp.ready |= group;
}

// Threads that have exited count as having arrived, as on the hardware.
bool tryBarrier(Block& block) {
  if (!block.arrived || block.arrived != block.alive) return false;
  for (unsigned w = 0; w < block.warpCount; w++) {
    Warp& warp = block.warps[w];
    warp.ready = warp.alive;
    block.readyWarps |= 1u << w;
    if (block.vote)
      for (unsigned rest = warp.alive; rest; rest &= rest - 1) warp.lanes[lowest(rest)].result = 1;
  }
  block.arrived = 0;
  block.vote = false;
  progressed = true;
  return true;
}

}  // namespace

Fiber* schedule(Block* set, unsigned count, bool reverse) {
  blocks = set;
  blockCount = count;
  reversed = reverse;
  idleTurns = 0;
  Block& block = blocks[reverse ? count - 1 : 0];
  wakeSleepers(block);
  return takeFrom(block);
}

Fiber* arriveInWarp(Collective what, unsigned mask, uint64_t value, unsigned source, Site site) {
  Fiber& self = *current;
  Warp& warp = *self.warp;
  unsigned lane = self.lane;
  if (!(mask >> lane & 1))
    failLaunch(LAUNCH_FAILED, "%s at %s:%d has mask 0x%08x, which leaves out the calling lane",
               collectiveNames[static_cast<unsigned>(what)], baseName(site), site.line, mask);
  self.site = site;
  warp.key[lane] = static_cast<uint64_t>(what) << 32 | mask;
  warp.value[lane] = value;
  warp.source[lane] = source;
  warp.waiting |= 1u << lane;
  if (!(mask & warp.alive & ~warp.waiting)) tryCollective(warp, lane);
  return nextFiber(warp);
}

Fiber* arriveInBlock(bool vote, Site site) {
  Fiber& self = *current;
  Block& block = *self.block;
  if (!block.arrived++) {
    block.barrier = site;
  } else if (site.line != block.barrier.line ||
             (site.file != block.barrier.file && strcmp(site.file, block.barrier.file))) {
    failLaunch(LAUNCH_FAILED, "divergent barrier: at %s:%d while other threads wait at %s:%d", baseName(site),
               site.line, baseName(block.barrier), block.barrier.line);
  }
  self.site = site;
  self.result = 0;
  block.vote |= vote;
  return tryBarrier(block) ? takeFrom(block) : nextFiber(*self.warp);
}

Fiber* sleep(Site site) {
  Fiber& self = *current;
  self.site = site;
  self.warp->sleeping |= 1u << self.lane;
  return nextFiber(*self.warp);
}

Fiber* retire() {
  Warp& warp = *current->warp;
  Block& block = *current->block;
  warp.alive &= ~(1u << current->lane);
  block.alive--;
  progressed = true;
  for (unsigned rest = warp.waiting; rest; rest &= (rest - 1) & warp.waiting) tryCollective(warp, lowest(rest));
  return tryBarrier(block) ? takeFrom(block) : nextFiber(warp);
}

void badWidth(int width, Site site) {
  failLaunch(LAUNCH_FAILED, "shuffle at %s:%d has width %d: want a power of two up to 32", baseName(site), site.line,
             width);
}

}  // namespace standin
