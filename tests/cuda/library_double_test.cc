// Options, plans and failures, which only the double can show.

#include <set>
#include <string>
#include <thread>
#include <utility>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cuda/convolution.h"
#include "aoti_shim/cuda/matmul.h"
#include "aoti_shim/cuda/model_kernels.h"
#include "tests/cuda/on_double.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using testing::ErrorOf;
using testing::Mentions;

class LibraryTest : public DoubleTest {
 protected:
  // On cuBLAS, on cuBLASLt and on cuDNN.
  void Multiply() const { MmOut(out_, x_, x_); }
  void MultiplyWithBias() const { AddmmOut(out_, Select(x_, 0, 0), x_, x_, 1, 1); }
  void Convolve() const {
    const Tensor image = View(x_, {1, 1, 4, 4});
    Convolution(image, image, {}, {1}, {0}, {1}, false, {0}, 1);
  }

 private:
  Tensor x_ = ToGpu(Random({4, 4}));
  Tensor out_ = Clone(x_);
};

TEST_F(LibraryTest, UsesTf32OnlyOnRequest) {
  for (const bool allowed : {false, true, false}) {
    library().Run({.allow_tf32 = allowed}, [&] {
      Multiply();
      EXPECT_EQ(records().used_tf32, allowed);
      MultiplyWithBias();
      EXPECT_EQ(records().used_tf32, allowed);
      Convolve();
      EXPECT_EQ(records().used_tf32, allowed);
    });
  }
}

TEST_F(LibraryTest, EachStreamHasItsWorkspacesWhichTheLibrariesMayShare) {
  const auto workspaces = [&](Stream stream, bool shared) {
    const StreamGuard guard(stream, 0);
    library().Run({.share_workspace = shared}, [&] {
      Multiply();
      MultiplyWithBias();
    });
    return std::set{records().blas_workspace, records().lt_workspace};
  };
  cudaStream_t stream = NewStream();
  const std::set first = workspaces(stream, false);
  EXPECT_EQ(first.size(), 2);
  EXPECT_FALSE(first.contains(nullptr));
  EXPECT_EQ(workspaces(stream, false), first);
  const std::set other = workspaces(NewStream(), true);
  EXPECT_EQ(other.size(), 1);
  EXPECT_FALSE(first.contains(*other.begin()));
}

TEST_F(LibraryTest, PlansOnceWhicheverThreadRuns) {
  const auto run = [&] {
    MultiplyWithBias();
    Convolve();
  };
  run();
  const fake::Records before = records();
  std::thread(run).join();
  EXPECT_EQ(records().plans, before.plans);
  EXPECT_EQ(records().allocations, before.allocations);
}

TEST_F(LibraryTest, AddsTheBiasItselfWhereCublasLtCannot) {
  machine().has_bias_epilogue = false;
  const Tensor a = Random({7, 11});
  const Tensor b = Random({11, 13});
  const Tensor bias = Random({13});
  const Tensor expected = Random({7, 13});
  const Tensor out = ToGpu(expected);
  AddmmOut(out, ToGpu(bias), ToGpu(a), ToGpu(b), 1, 1);
  cpu::AddmmOut(expected, bias, a, b, 1, 1);
  EXPECT_TRUE(Matches(out, expected));
}

TEST_F(LibraryTest, DeviceGuardsNest) {
  const DeviceGuard start(0);
  {
    DeviceGuard outer(1);
    cudaStream_t stream = NewStream(0);
    {
      const StreamGuard inner(stream, 0);
      EXPECT_EQ(library().CurrentDevice(), 0);
      EXPECT_EQ(library().CurrentStream(1), nullptr);
    }
    EXPECT_EQ(library().CurrentDevice(), 1);
    outer.SetIndex(0);
    outer.SetIndex(1);
  }
  EXPECT_EQ(library().CurrentDevice(), 0);
}

// The model launches its kernels through the driver, which makes no context for itself.
TEST_F(LibraryTest, ANewThreadGetsAContextAndNoOtherDevicesIsMade) {
  for (const int32_t device : {0, 1}) {
    std::thread([&] {
      {
        const DeviceGuard guard(device);
      }
      EXPECT_EQ(fake::Gpu::ThreadDevice(), device);
    }).join();
  }
}

TEST_F(LibraryTest, ACallersOwnContextGivesWayForTheCallAndComesBack) {
  const DeviceGuard outer(0);
  char own = 0;
  fake::Gpu::OwnContext() = &own;
  {
    const DeviceGuard guard(0);
    EXPECT_EQ(fake::Gpu::OwnContext(), nullptr);
  }
  EXPECT_EQ(std::exchange(fake::Gpu::OwnContext(), nullptr), &own);
}

// The first engine is the one on tensor cores, so TF32 shows whether it ran.
TEST_F(LibraryTest, SkipsTheEnginesThatAreKnownToBeFaulty) {
  struct Case {
    int64_t engine;
    bool transposed;
    int capability;
    int64_t cudnn;
    bool is_faulty;
  };
  int64_t width = 30;  // Each case needs a plan of its own.
  for (const Case each : {Case{58, false, 120, 92300, true},
                          {58, false, 120, 92200, false},
                          {58, false, 90, 92300, false},
                          {63, true, 120, 92400, true},
                          {63, false, 120, 92400, false},
                          {23, true, 80, 90000, true},
                          {23, false, 80, 91000, false},
                          {5, false, 86, 92301, true},
                          {5, false, 86, 92400, false}}) {
    machine().first_engine = each.engine;
    machine().capability = each.capability;
    machine().cudnn_version = each.cudnn;
    library().Run({.allow_tf32 = true}, [&] {
      Convolution(ToGpu(Random({1, 1, 2, ++width})), ToGpu(Random({1, 1, 1, 1})), {}, {1}, {0}, {1},
                  each.transposed, {0}, 1);
    });
    EXPECT_EQ(records().used_tf32, !each.is_faulty) << width;
  }
}

TEST_F(LibraryTest, RefusesTensorsAndStreamsOfAnotherDevice) {
  const Tensor here = ToGpu(Random({2, 2}), 0);
  const Tensor there = ToGpu(Random({2, 2}), 1);
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { MmOut(here, here, there); }), {"one device", "cuda:0", "cuda:1"}));
  EXPECT_TRUE(
      Mentions(ErrorOf([] { StreamGuard(NewStream(1), 0); }), {"stream of cuda:0", "cuda:1"}));
}

TEST_F(LibraryTest, RefusesAStreamThatTheCallerIsCapturing) {
  cudaStream_t stream = NewStream();
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  EXPECT_TRUE(Mentions(ErrorOf([&] { StreamGuard(stream, 0); }), {"being captured", "option"}));
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}

TEST_F(LibraryTest, SaysWhyThereIsNoDevice) {
  machine().devices = 0;
  EXPECT_TRUE(Mentions(ErrorOf([&] { library().Capabilities(); }), {"finds no GPU"}));
  machine().has_driver = false;
  EXPECT_TRUE(Mentions(ErrorOf([&] { library().Capabilities(); }), {"no NVIDIA driver"}));
}

TEST_F(LibraryTest, ReportsAKernelThatHasFailed) {
  const Tensor tensor = ToGpu(Iota({1}));
  machine().fault = cudaErrorIllegalAddress;
  EXPECT_TRUE(Mentions(ErrorOf([&] { Item<float>(tensor); }),
                       {"kernel has failed", "illegal memory access"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { Multiply(); }), {"kernel has failed"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { MultiplyWithBias(); }), {"kernel has failed"}));
  EXPECT_TRUE(ErrorOf([&] { Convolve(); }).starts_with("a CUDA kernel has failed"));
}

TEST_F(LibraryTest, HandsAModelItsKernelsFromMemoryAndUnloadsThem) {
  const auto load =
      reinterpret_cast<int (*)(void**, const char*)>(ModelKernels::FindHook("cuModuleLoad"));
  const KernelBinaries binaries = {{"good.cubin", "\177ELF"}, {"bad.cubin", "junk"}};
  const auto failure = [&](const char* path) {
    void* module = nullptr;
    EXPECT_NE(load(&module, path), 0);
    return std::string(TakePendingError().value_or(Error(ErrorCode::kInternal, "")).what());
  };
  {
    ModelKernels kernels(binaries);
    const ModelKernels::Scope scope(kernels);
    void* module = nullptr;
    EXPECT_EQ(load(&module, "/elsewhere/good.cubin"), 0);
    EXPECT_EQ(records().modules, 1);
    EXPECT_TRUE(Mentions(failure("/elsewhere/absent.cubin"), {"absent.cubin is missing"}));
    EXPECT_TRUE(Mentions(failure("bad.cubin"), {"cannot load one of the model's kernels"}));
  }
  EXPECT_EQ(records().modules, 0);
}

}  // namespace
}  // namespace aoti::shim::cuda
