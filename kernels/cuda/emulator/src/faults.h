// Turns a kernel's crashes and endless loops into launch failures.
#pragma once

#include <ctime>

#include "status.h"

namespace standin {

// FaultTrap covers the fibers that the calling thread runs, from arm until it is destroyed.
class FaultTrap {
 public:
  Status arm(long processorSeconds);
  ~FaultTrap();

 private:
  timer_t timer_;
  bool armed_ = false;
};

}  // namespace standin
