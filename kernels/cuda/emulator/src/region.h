// Guarded memory, for device, pinned and shared allocations alike.
#pragma once

#include <cstddef>
#include <memory>

namespace standin {

constexpr size_t pageBytes = 4096;

// Region is laid out as  guard | canary | data | canary | guard.  The data ends as near the upper
// guard as its alignment allows, because most stray accesses run off the end.
class Region {
 public:
  // make returns poisoned, accessible memory, or null if the host has none.
  static std::unique_ptr<Region> make(size_t bytes, size_t alignment);
  Region(const Region&) = delete;
  ~Region();

  unsigned char* data() const { return data_; }
  size_t size() const { return size_; }
  bool holds(const void* address, size_t bytes) const;
  bool near(const void* address) const;  // within the data, the canaries or the guards

  void poison();
  [[nodiscard]] bool setAccessible(bool accessible);
  const unsigned char* damagedCanary() const;  // null if both are intact

 private:
  Region() = default;

  unsigned char *pages_, *data_;
  size_t pagesSize_, size_;
};

}  // namespace standin
