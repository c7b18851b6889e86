// The entry point of libaoti_cuda.so.

#include <cuda_runtime_api.h>

#include <optional>
#include <vector>

#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/library/allocator.h"
#include "aoti_shim/cuda/library/capture_lock.h"
#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/objects.h"
#include "aoti_shim/cuda/library/run.h"
#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

// Calls `body` with the thread's run. A call outside any is a run by itself.
template <typename Body>
auto InRun(const Body& body) {
  std::optional<ActiveRun> own;
  ActiveRun& run =
      ActiveRun::Current() != nullptr ? *ActiveRun::Current() : own.emplace(RunOptions());
  return body(run.workbench(), run.options());
}

template <typename Problem>
cudaError_t LaunchWithScratch(cudaError_t (*launch)(const Problem&, const GetScratch&,
                                                    cudaStream_t),
                              const Problem& problem) {
  std::vector<Buffer> buffers;
  return launch(
      problem, [&](size_t bytes) { return buffers.emplace_back(NewBuffer(bytes)).get(); },
      CurrentStream().handle);
}

// Asking CUDA would ruin the capture, and explain less.
void RefuseToWaitInCapture() {
  if (CaptureScope::Current() == nullptr) return;
  Fail(ErrorCode::kUnsupported,
       "a CUDA graph cannot wait for the device, or copy to or from the host");
}

class CudaLibrary final : public Library {
 public:
  std::vector<int32_t> Capabilities() override { return cuda::Capabilities(); }
  int32_t CurrentDevice() override { return cuda::CurrentDevice(); }
  ContextHandle EnterDevice(int32_t device) override { return cuda::EnterDevice(device); }
  void RestoreContext(ContextHandle context) noexcept override { cuda::RestoreContext(context); }

  Stream CurrentStream(int32_t device) override { return cuda::CurrentStream(device).handle; }
  void SetCurrentStream(int32_t device, Stream stream) override {
    cuda::SetCurrentStream(device, static_cast<cudaStream_t>(stream));
  }
  Stream PooledStream(bool high_priority) override { return cuda::PooledStream(high_priority); }

  void Synchronize(Stream stream) override {
    RefuseToWaitInCapture();
    Check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "wait for a stream");
  }
  void SynchronizeDevice() override {
    RefuseToWaitInCapture();
    Check(IdleDevice().status(), "wait for the device");
  }

  void Run(const RunOptions& options, const std::function<void()>& body) override {
    const ActiveRun run(options);
    body();
  }
  std::unique_ptr<Graph> Capture(const std::function<void()>& body) override {
    return CaptureGraph(body);
  }
  std::unique_ptr<ModelGraph> BeginCapture() override { return cuda::BeginCapture(); }
  std::unique_ptr<Fence> NewFence() override { return cuda::NewFence(); }
  std::unique_ptr<Module> LoadModule(const void* image) override { return cuda::LoadModule(image); }

  void* Allocate(size_t bytes, Memory kind) override {
    return Allocator::Get().Allocate(bytes, kind);
  }
  void Free(void* memory) noexcept override { Allocator::Get().Free(memory); }
  void ReleaseCachedMemory() noexcept override { Allocator::Get().ReleaseCached(); }

  void CopyBytes(void* destination, const void* source, size_t bytes, bool wait) override {
    if (wait) RefuseToWaitInCapture();
    Check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, Handle()),
          "copy a tensor");
    if (wait) Synchronize(Handle());
  }
  void CopyElements(const ElementCopy& copy) override {
    Check(LaunchCopy(copy, Handle()), "launch libaoti_cuda.so's copy kernel");
  }

  void Multiply(const Product& product) override {
    InRun([&](Workbench& bench, const RunOptions& options) {
      bench.blas.Multiply(product, options);
    });
  }
  bool MultiplyWithBias(const Product& product, const void* bias) override {
    return InRun([&](Workbench& bench, const RunOptions& options) {
      return bench.blas.MultiplyWithBias(product, bias, options);
    });
  }
  void Convolve(const ConvolutionProblem& problem) override {
    InRun(
        [&](Workbench& bench, const RunOptions& options) { bench.dnn.Convolve(problem, options); });
  }
  void Attend(const AttentionProblem& problem) override {
    Check(LaunchWithScratch(LaunchAttention, problem), "launch libaoti_cuda.so's attention kernel");
  }
  void Sort(const SortProblem& problem) override {
    Check(LaunchWithScratch(LaunchSort, problem), "launch libaoti_cuda.so's sort kernels");
  }
  void Scan(const ScanProblem& problem) override {
    Check(LaunchWithScratch(LaunchScan, problem), "launch libaoti_cuda.so's scan kernels");
  }

  void Enqueue(const Job& job) override {
    Check(std::visit([](const auto& each) { return LaunchJob(each, Handle()); }, job),
          "launch one of libaoti_cuda.so's kernels");
  }

  void* LendBlasHandle() override {
    ActiveRun* const run = ActiveRun::Current();
    if (run == nullptr) {
      Fail(ErrorCode::kUnsupported, "only the thread that runs a CUDA model has a cuBLAS handle");
    }
    return run->workbench().blas.LendHandle(run->options());
  }
  const char* DescribeError(int32_t status) override {
    return cudaGetErrorString(static_cast<cudaError_t>(status));
  }

 private:
  static cudaStream_t Handle() { return cuda::CurrentStream().handle; }
};

}  // namespace
}  // namespace aoti::shim::cuda

aoti::shim::cuda::Library* aoti_cuda_library(int32_t version) {
  static constinit aoti::shim::cuda::CudaLibrary library;
  return version == aoti::shim::cuda::kInterfaceVersion ? &library : nullptr;
}
