#include "settings.h"

#include <climits>
#include <cstdlib>
#include <cstring>

namespace standin {
namespace {

Status readNumber(const char* name, long low, long high, long& value) {
  const char* text = getenv(name);
  if (!text || !*text) return {};
  char* end;
  value = strtol(text, &end, 10);
  if (*end || value < low || value > high)
    return failure(INVALID_VALUE, "%s=%s: want a whole number from %ld to %ld", name, text, low, high);
  return {};
}

}  // namespace

Status readSettings(Settings& s) {
  s = {};
  if (const char* order = getenv("MATRIXGAME_STANDIN_ORDER"); order && *order) {
    s.reverse = !strcmp(order, "reverse");
    if (!s.reverse && strcmp(order, "forward"))
      return failure(INVALID_VALUE, "MATRIXGAME_STANDIN_ORDER=%s: want forward or reverse", order);
  }
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_DEVICES", 0, maxDevices, s.devices));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_VERSION", 0, INT_MAX, s.version));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_MEMORY", 0, 1L << 40, s.memory));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_SMS", 1, 1024, s.sms));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_SHARED", defaultShared, 1 << 24, s.shared));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_TIMEOUT", 1, INT_MAX, s.timeout));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_FAIL_ALLOC", 0, INT_MAX, s.failAlloc));
  RETURN_IF_FAILED(readNumber("MATRIXGAME_STANDIN_FAIL_LAUNCH", 0, INT_MAX, s.failLaunch));
  return readNumber("MATRIXGAME_STANDIN_CORRUPT", 0, INT_MAX, s.corrupt);
}

}  // namespace standin
