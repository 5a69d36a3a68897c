#include "region.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <cwchar>
#include <iterator>

#ifdef STANDIN_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace standin {
namespace {

constexpr size_t guardBytes = 1 << 20;

// Each pattern is a NaN as a float and as a double, and a wild index as an integer. They differ so
// that copying uninitialised data out of bounds still damages a canary.
constexpr uint32_t poisonWord = 0x7FFDEAD5, canaryWord = 0xFFFCA7A7;

size_t roundUp(size_t n, size_t step) { return (n + step - 1) / step * step; }

unsigned char patternAt(uint32_t word, const unsigned char* p) { return word >> reinterpret_cast<uintptr_t>(p) % 4 * 8; }

void fill(unsigned char* p, unsigned char* end, uint32_t word) {
  for (; p < end && reinterpret_cast<uintptr_t>(p) % 4; p++) *p = patternAt(word, p);
  size_t words = (end - p) / 4;
  wmemset(reinterpret_cast<wchar_t*>(p), word, words);
  for (p += 4 * words; p < end; p++) *p = patternAt(word, p);
}

const unsigned char* firstDamage(const unsigned char* p, const unsigned char* end) {
  while (p < end) {
    uint32_t word = 0;
    if (end - p >= 4 && reinterpret_cast<uintptr_t>(p) % 4 == 0) memcpy(&word, p, 4);
    if (word == canaryWord) {
      p += 4;
    } else if (*p == patternAt(canaryWord, p)) {
      p++;
    } else {
      return p;
    }
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Region> Region::make(size_t bytes, size_t alignment) {
  size_t aligned = roundUp(bytes, alignment), pages = roundUp(aligned, pageBytes);
  void* base = mmap(nullptr, pages + 2 * guardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return nullptr;
  std::unique_ptr<Region> r(new Region);
  r->pages_ = static_cast<unsigned char*>(base) + guardBytes;
  r->pagesSize_ = pages;
  r->data_ = r->pages_ + pages - aligned;
  r->size_ = bytes;
  if (!r->setAccessible(true)) return nullptr;
  fill(r->pages_, r->data_, canaryWord);
  r->poison();
  fill(r->data_ + bytes, r->pages_ + pages, canaryWord);
#ifdef STANDIN_ASAN
  __asan_poison_memory_region(r->pages_, pages - aligned);
  __asan_poison_memory_region(r->data_ + bytes, aligned - bytes);
#endif
  return r;
}

Region::~Region() {
#ifdef STANDIN_ASAN
  __asan_unpoison_memory_region(pages_, data_ - pages_);
  __asan_unpoison_memory_region(data_ + size_, pages_ + pagesSize_ - (data_ + size_));
#endif
  // Addresses are given back late, so that a stale pointer faults instead of reaching a newer region.
  static struct {
    void* base;
    size_t bytes;
  } retired[256];
  static size_t count;
  auto& slot = retired[count++ % std::size(retired)];
  if (slot.base) munmap(slot.base, slot.bytes);
  slot = {pages_ - guardBytes, pagesSize_ + 2 * guardBytes};
  mmap(slot.base, slot.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

bool Region::holds(const void* address, size_t bytes) const {
  size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data_);
  return offset <= size_ && bytes <= size_ - offset;
}

bool Region::near(const void* address) const {
  return address >= pages_ - guardBytes && address < pages_ + pagesSize_ + guardBytes;
}

void Region::poison() { fill(data_, data_ + size_, poisonWord); }

bool Region::setAccessible(bool accessible) {
  return mprotect(pages_, pagesSize_, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

const unsigned char* Region::damagedCanary() const {
  const unsigned char* above = firstDamage(data_ + size_, pages_ + pagesSize_);
  return above ? above : firstDamage(pages_, data_);
}

}  // namespace standin
