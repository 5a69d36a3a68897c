// What kernel code sees of the scheduler: the running fiber, the calls that block it, and the switch.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(hidden)
namespace standin {

struct Dim {
  unsigned x, y, z;
};

// Site is a place in kernel source, for messages and for telling barriers apart.
struct Site {
  const char* file;
  int line;
};

// Collective names a warp operation. Lanes meet only in the same one, with the same mask.
enum class Collective : unsigned { sync, shuffle, shuffleXor, ballot, any, all };

struct Warp;
struct Block;

// Fiber is one CUDA thread.
struct alignas(64) Fiber {
  void* sp;  // switchTo relies on the offsets of these three
  void* pc;
  void* bp;
  uint64_t result;  // of the collective or barrier that last released it
  Warp* warp;
  unsigned lane;
  Dim thread, blockIndex;
  unsigned char* shared;
  Site site;  // where it last blocked
  Block* block;
  char* stack;  // lowest address
};

extern Fiber* current;
extern Dim blockSize, gridSize;
extern bool progressed;  // something happened that a spinning thread may be waiting for

// Each of these blocks the current fiber and returns the one to run next, which may be the same.
Fiber* arriveInWarp(Collective what, unsigned mask, uint64_t value, unsigned source, Site site);
Fiber* arriveInBlock(bool vote, Site site);
Fiber* sleep(Site site);

// badWidth fails the launch over a shuffle's width.
[[noreturn]] void badWidth(int width, Site site);

// Inlining the jump gives every call site its own branch history; a shared routine that ended in
// `ret` would be mispredicted on each switch. The clobbers make the compiler save what is live.
__attribute__((always_inline)) inline void jump(Fiber* from, Fiber* to) {
  asm volatile(
      "leaq 1f(%%rip), %%rax\n\t"
      "movq %%rsp, 0(%0)\n\t"
      "movq %%rax, 8(%0)\n\t"
      "movq %%rbp, 16(%0)\n\t"
      "movq 0(%1), %%rsp\n\t"
      "movq 16(%1), %%rbp\n\t"
      "jmpq *8(%1)\n"
      "1:"
      : "+D"(from), "+S"(to)
      :
      : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
        "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
        "memory", "cc");
}

// switchTo suspends the current fiber and resumes next.
#ifdef STANDIN_ASAN
void switchTo(Fiber* next);
#else
__attribute__((always_inline)) inline void switchTo(Fiber* next) {
  Fiber* self = current;
  current = next;
  jump(self, next);
}
#endif

// Kernel is an entry point that was compiled into the library.
struct Kernel {
  const char* name;
  int maxThreads, minBlocks;
  size_t argBytes;
  void (*run)(const void* args);
};

bool registerKernel(const Kernel& kernel);

}  // namespace standin
#pragma GCC visibility pop
