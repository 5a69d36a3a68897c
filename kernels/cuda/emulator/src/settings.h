// The MATRIXGAME_STANDIN_* environment variables.
#pragma once

#include "status.h"

namespace standin {

constexpr int maxDevices = 16;
constexpr long defaultShared = 48 << 10;  // what a block may use without opting in

struct Settings {
  bool reverse = false;
  long devices = 1;
  long version = 13000;
  long memory = 1L << 30;
  long sms = 4;
  long shared = 227 << 10;
  long timeout = 120;  // seconds of processor time for one launch
  // These count from 1 within a context; 0 is never.
  long failAlloc = 0, failLaunch = 0, corrupt = 0;
};

// readSettings fails on a value it cannot use, since a test that misspelt one would prove nothing.
Status readSettings(Settings& settings);

}  // namespace standin
