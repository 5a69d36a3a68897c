// The driver's calls for capturing a stream's work as a graph, and replaying it.
#include "context.h"

namespace standin {
namespace {

constexpr int threadLocalMode = 1;  // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL

Status badGraph() { return failure(INVALID_VALUE, "not such a graph of the current context"); }

int destroy(Owned<Graph> Context::*graphs, Graph* graph) {
  return inContext([&](Context& context) { return (context.*graphs).erase(graph) ? Status{} : badGraph(); });
}

}  // namespace

Status Stream::refuseIfCapturing(const char* what) {
  if (!capture) return {};
  invalidated = true;
  return failure(STREAM_CAPTURE_UNSUPPORTED, "%s during a capture", what);
}

Status Context::refuseIfCapturing(const char* what) {
  for (auto& [_, stream] : streams)
    if (stream->capturer == std::this_thread::get_id()) RETURN_IF_FAILED(stream->refuseIfCapturing(what));
  return {};
}

STANDIN_EXPORT int cuStreamBeginCapture_v2(Stream* stream, int mode) {
  return inContext([&](Context& context) {
    if (!context.streams.count(stream)) return badStream();
    if (mode != threadLocalMode) return failure(INVALID_VALUE, "the stand-in has only thread-local capture");
    if (stream->capture) return failure(ILLEGAL_STATE, "the stream is already capturing");
    stream->capture = std::make_unique<Graph>();
    stream->capturer = std::this_thread::get_id();
    stream->invalidated = false;
    return Status{};
  });
}

STANDIN_EXPORT int cuStreamEndCapture(Stream* stream, Graph** graph) {
  return inContext([&](Context& context) {
    if (!context.streams.count(stream)) return badStream();
    if (!stream->capture) return failure(ILLEGAL_STATE, "the stream is not capturing");
    if (stream->capturer != std::this_thread::get_id())
      return failure(STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
    std::unique_ptr<Graph> captured = std::move(stream->capture);
    *graph = nullptr;
    if (stream->invalidated) return failure(STREAM_CAPTURE_INVALIDATED, "an earlier call spoilt the capture");
    *graph = captured.get();
    context.graphs[*graph] = std::move(captured);
    return Status{};
  });
}

STANDIN_EXPORT int cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long flags) {
  return inContext([&](Context& context) {
    if (!context.graphs.count(graph)) return badGraph();
    if (flags) return failure(INVALID_VALUE, "the stand-in takes no flags for a graph");
    *executable = new Graph(*graph);
    context.executables[*executable].reset(*executable);
    return Status{};
  });
}

STANDIN_EXPORT int cuGraphLaunch(Graph* executable, Stream* stream) {
  return inContext([&](Context& context) {
    if (!context.executables.count(executable)) return badGraph();
    if (!context.streams.count(stream)) return badStream();
    RETURN_IF_FAILED(stream->refuseIfCapturing("launching a graph"));
    for (auto& work : executable->work) stream->pending.push_back(work);
    return Status{};
  });
}

STANDIN_EXPORT int cuGraphDestroy(Graph* graph) { return destroy(&Context::graphs, graph); }
STANDIN_EXPORT int cuGraphExecDestroy(Graph* executable) { return destroy(&Context::executables, executable); }

}  // namespace standin
