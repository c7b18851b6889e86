#include "aoti_shim/cuda/library/objects.h"

#include <cuda.h>

#include <optional>
#include <string_view>

#include "aoti_shim/cuda/library/allocator.h"
#include "aoti_shim/cuda/library/capture_lock.h"
#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/owned.h"
#include "aoti_shim/cuda/library/status.h"

namespace aoti::shim::cuda {
namespace {

class EventFence final : public Fence {
 public:
  void Wait() override {
    const KnownStream stream = CurrentStream(device_);
    if (!recorded_on_ || *recorded_on_ == stream.key) return;
    Check(cudaStreamWaitEvent(stream.handle, event_.get(), 0), "order two streams");
  }

  // It fails only if the device is lost, which the next call reports.
  void Record() noexcept override {
    const KnownStream stream = CurrentStream(device_);
    if (Succeeded(cudaEventRecord(event_.get(), stream.handle))) recorded_on_ = stream.key;
  }

 private:
  int32_t device_ = CurrentDevice();
  Event event_ = NewEvent();
  std::optional<StreamKey> recorded_on_;
};

// It is captured on a stream of its own: the default stream cannot be captured, and the caller's
// may be in use on other threads.
class CapturedGraph final : public Graph {
 public:
  CapturedGraph() { Allocator::Get().Reserve(known_.key); }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;

  ~CapturedGraph() override {
    const OnDevice on_device(known_.key.device);
    const IdleDevice idle;
    executable_.reset();
    Allocator::Get().Unreserve(known_.key);
  }

  void Capture(const std::function<void()>& body) {
    const CaptureScope capturing(known_);
    const KnownStream outer = CurrentStream();
    // Relaxed, so that this thread and others may call cudaMalloc meanwhile.
    Check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed), kAction);
    SetCurrentStream(known_);
    Owned<cudaGraph_t, cudaGraphDestroy> graph;
    const auto end = [&] {
      SetCurrentStream(outer);
      cudaGraph_t captured = nullptr;
      const cudaError_t status = cudaStreamEndCapture(stream_.get(), &captured);
      graph.reset(captured);
      return status;
    };
    try {
      body();
    } catch (...) {
      Succeeded(end());
      throw;
    }
    Check(end(), kAction);
    cudaGraphExec_t executable = nullptr;
    Check(cudaGraphInstantiate(&executable, graph.get(), 0), kAction);
    executable_.reset(executable);
  }

  void Launch() override {
    Check(cudaGraphLaunch(executable_.get(), CurrentStream().handle), "launch a CUDA graph");
  }

 private:
  static constexpr std::string_view kAction = "capture a CUDA graph";
  using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;

  OwnedStream stream_ =
      Create<OwnedStream>(kAction, cudaStreamCreateWithFlags, cudaStreamNonBlocking);
  KnownStream known_ = Identify(CurrentDevice(), stream_.get());
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

// It is captured on the model's stream, whose blocks stay its own for as long as any such graph
// does.
class OwnGraph final : public ModelGraph {
 public:
  OwnGraph() {
    Allocator::Get().Reserve(stream_.key);
    const cudaError_t status = cudaStreamBeginCapture(stream_.handle, cudaStreamCaptureModeRelaxed);
    if (status != cudaSuccess) Allocator::Get().Unreserve(stream_.key);
    Check(status, kAction);
  }
  OwnGraph(const OwnGraph&) = delete;
  OwnGraph& operator=(const OwnGraph&) = delete;
  ~OwnGraph() override {
    capturing_.reset();
    const OnDevice on_device(stream_.key.device);
    const IdleDevice idle;
    executable_.reset();
    Allocator::Get().Unreserve(stream_.key);
  }

  void End() override {
    cudaGraph_t captured = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream_.handle, &captured);
    const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
    capturing_.reset();
    Check(status, kAction);
    cudaGraphExec_t executable = nullptr;
    Check(cudaGraphInstantiate(&executable, graph.get(), 0), kAction);
    executable_.reset(executable);
  }

  void Launch() override {
    if (!executable_) Fail(ErrorCode::kInvalidArgument, "the CUDA graph has not been captured");
    Check(cudaGraphLaunch(executable_.get(), CurrentStream(stream_.key.device).handle),
          "launch a CUDA graph");
  }

 private:
  static constexpr std::string_view kAction = "capture the model's CUDA graph";

  KnownStream stream_ = CurrentStream();
  std::optional<CaptureScope> capturing_{std::in_place, stream_};
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

class LoadedModule final : public Module {
 public:
  explicit LoadedModule(const void* image) {
    const auto load =
        reinterpret_cast<decltype(&cuModuleLoadData)>(FindDriverFunction("cuModuleLoadData"));
    // The driver and the runtime number their errors alike.
    Check(static_cast<cudaError_t>(load(&module_, image)), "load one of the model's kernels");
  }
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;

  ~LoadedModule() override {
    const OnDevice on_device(device_);
    const IdleDevice idle;
    unload_(module_);
  }

  void* handle() const override { return module_; }

 private:
  int32_t device_ = CurrentDevice();
  decltype(&cuModuleUnload) unload_ =
      reinterpret_cast<decltype(&cuModuleUnload)>(FindDriverFunction("cuModuleUnload"));
  CUmodule module_ = nullptr;
};

}  // namespace

std::unique_ptr<Fence> NewFence() { return std::make_unique<EventFence>(); }

std::unique_ptr<Graph> CaptureGraph(const std::function<void()>& body) {
  auto graph = std::make_unique<CapturedGraph>();
  graph->Capture(body);
  return graph;
}

std::unique_ptr<ModelGraph> BeginCapture() { return std::make_unique<OwnGraph>(); }

std::unique_ptr<Module> LoadModule(const void* image) {
  return std::make_unique<LoadedModule>(image);
}

}  // namespace aoti::shim::cuda
