// Error names and messages.
#include "status.h"

#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <set>

namespace standin {
namespace {

thread_local Code lastCode;
thread_local const char* lastMessage;

// Callers may keep an error string for ever.
const char* intern(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> messages;
  std::lock_guard lock(mutex);
  return messages.insert(message).first->c_str();
}

}  // namespace

Status failure(Code code, const char* format, ...) {
  char text[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  return {code, text};
}

int report(const Status& status) {
  if (status.failed()) {
    lastCode = status.code;
    lastMessage = intern(status.message);
  }
  return status.code;
}

STANDIN_EXPORT int cuGetErrorName(int code, const char** name) {
  switch (code) {
    case SUCCESS:
      *name = "CUDA_SUCCESS";
      return SUCCESS;
#define X(id, value)           \
  case value:                  \
    *name = "CUDA_ERROR_" #id; \
    return SUCCESS;
      STANDIN_CODES(X)
#undef X
  }
  *name = nullptr;
  return INVALID_VALUE;
}

// The real driver has one fixed sentence for each code. This says what went wrong, and where.
STANDIN_EXPORT int cuGetErrorString(int code, const char** text) {
  if (code != lastCode || !lastMessage) return cuGetErrorName(code, text);
  *text = lastMessage;
  return SUCCESS;
}

}  // namespace standin
