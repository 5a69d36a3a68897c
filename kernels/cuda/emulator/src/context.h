// A device's primary context, and the way into it for each driver call.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "scheduler.h"

namespace standin {

struct Graph {
  std::vector<std::function<Status()>> work;
};

struct Stream {
  std::vector<std::function<Status()>> pending;
  std::unique_ptr<Graph> capture;  // while there is one, it takes the work
  std::thread::id capturer;
  bool invalidated = false;

  // A call that a capture forbids also spoils it.
  Status refuseIfCapturing(const char* what);
};

struct Function {
  const Kernel* kernel;
  long maxShared;
  std::shared_ptr<char> life = std::make_shared<char>();  // tells a graph when the module is gone
};

struct Module {
  std::map<std::string, size_t> entries;  // the PTX's kernels, with their argument's size or 0 if not stated
  std::map<std::string, Function> functions;
};

// Owned keeps objects under the handle that the caller knows them by, so that a bad handle is an error.
template <class T>
using Owned = std::map<const void*, std::unique_ptr<T>>;

struct Context {
  int references = 0;
  Settings settings;
  Status sticky;  // once a kernel fails, so does every call until the context is destroyed
  Owned<Region> device, pinned;
  Owned<Stream> streams;
  Owned<Module> modules;
  Owned<Graph> graphs, executables;
  size_t usedBytes = 0;
  long allocations = 0, launches = 0, downloads = 0;

  // Work runs only in these two, and only then is device memory accessible.
  Status drain(Stream& stream);
  Status drainAll();

  Status enqueue(const void* stream, std::function<Status()> work);
  // For calls that are forbidden while this thread captures any stream.
  Status refuseIfCapturing(const char* what);
};

extern std::mutex driverLock;  // held throughout every call
extern Context contexts[maxDevices];

Status currentContext(Context*& context);
Status badStream();

// inContext runs the body of a call that needs a healthy current context.
template <class Body>
int inContext(Body body) {
  std::lock_guard lock(driverLock);
  Context* context;
  Status status = currentContext(context);
  return report(status.failed() ? status : body(*context));
}

}  // namespace standin
