// The driver's result codes, and a result with its explanation.
#pragma once

#include <string>

namespace standin {

// The names and values are those of CUresult in cuda.h.
#define STANDIN_CODES(X)  \
  X(INVALID_VALUE, 1)     \
  X(OUT_OF_MEMORY, 2)     \
  X(NOT_INITIALIZED, 3)   \
  X(NO_DEVICE, 100)       \
  X(INVALID_DEVICE, 101)  \
  X(INVALID_CONTEXT, 201) \
  X(INVALID_PTX, 218)     \
  X(INVALID_HANDLE, 400)  \
  X(ILLEGAL_STATE, 401)   \
  X(NOT_FOUND, 500)       \
  X(ILLEGAL_ADDRESS, 700) \
  X(LAUNCH_TIMEOUT, 702)  \
  X(MISALIGNED_ADDRESS, 716) \
  X(LAUNCH_FAILED, 719)   \
  X(COOPERATIVE_LAUNCH_TOO_LARGE, 720) \
  X(STREAM_CAPTURE_UNSUPPORTED, 900)   \
  X(STREAM_CAPTURE_INVALIDATED, 901)   \
  X(STREAM_CAPTURE_WRONG_THREAD, 908)

enum Code : int {
  SUCCESS = 0,
#define X(name, value) name = value,
  STANDIN_CODES(X)
#undef X
};

struct [[nodiscard]] Status {
  Code code = SUCCESS;
  std::string message;

  bool failed() const { return code != SUCCESS; }
};

__attribute__((format(printf, 2, 3))) Status failure(Code code, const char* format, ...);

// report turns a status into a call's result, and keeps its message for cuGetErrorString on this thread.
int report(const Status& status);

}  // namespace standin

#define STANDIN_EXPORT extern "C" __attribute__((visibility("default")))

#define RETURN_IF_FAILED(expression)                                    \
  do {                                                                  \
    if (::standin::Status s_ = (expression); s_.failed()) return s_;    \
  } while (0)
