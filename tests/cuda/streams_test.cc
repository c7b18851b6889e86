// Streams, fences and graphs, with whatever the device is.

#include <memory>
#include <thread>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/attention.h"
#include "aoti_shim/cuda/convolution.h"
#include "aoti_shim/cuda/matmul.h"
#include "aoti_shim/cuda/rows.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using StreamsTest = CudaTest;
using testing::ErrorOf;
using testing::Mentions;

Stream NewStream() { return DeviceGuard(0).library().PooledStream(false); }

TEST_F(StreamsTest, GuardsNestAndEachThreadHasItsOwnStream) {
  Library& library = LoadLibrary();
  Stream outer = NewStream();
  {
    const StreamGuard first(outer, 0);
    {
      Stream inner = NewStream();
      const StreamGuard second(inner, -1);
      EXPECT_EQ(library.CurrentStream(0), inner);
      std::thread([&] { EXPECT_EQ(library.CurrentStream(0), nullptr); }).join();
    }
    EXPECT_EQ(library.CurrentStream(0), outer);
  }
  EXPECT_EQ(library.CurrentStream(0), nullptr);
}

TEST_F(StreamsTest, AFenceOrdersTwoStreams) {
  const Tensor tensor = ToGpu(Iota({4}));
  const std::unique_ptr<Fence> fence = LoadLibrary().NewFence();
  {
    const StreamGuard writer(NewStream(), 0);
    const InTurn turn(*fence);
    Fill(tensor, 5);
  }
  const StreamGuard reader(NewStream(), 0);
  const InTurn turn(*fence);
  EXPECT_TRUE(Matches(tensor, VectorOf<float>({5, 5, 5, 5})));
}

// One of each kind of operator, on a tensor of [8, 8].
Tensor Compute(const Tensor& x) {
  const Tensor product = EmptyLike(x, x.dtype());
  AddmmOut(product, Select(x, 0, 0), x, x, 1, 0.125);
  MmOut(product, Clone(product), x);
  const Tensor image = View(product, {1, 1, 8, 8});
  const Tensor convolved = Convolution(image, View(Narrow(x, 0, 0, 1), {1, 1, 1, 8}), {}, {1},
                                       {0, 4}, {1}, false, {0}, 1);
  const Tensor attended = EfficientAttention(image, image, convolved, {}, false, 0, true, 0.01)[0];
  return Cumsum(Sort(attended, -1, false)[0], -1, {});
}

TEST_F(StreamsTest, AGraphRepeatsItsWorkOnNewValuesAndOnAnyStream) {
  Library& library = LoadLibrary();
  const Tensor input = ToGpu(Random({8, 8}));
  Tensor output;
  std::unique_ptr<Graph> graph;
  library.Run({}, [&] {
    Compute(input);
    graph = library.Capture([&] { output = Compute(input); });
  });
  library.SynchronizeDevice();
  for (Stream stream : {Stream{}, NewStream()}) {
    const StreamGuard guard(stream, 0);
    Copy(input, Random({8, 8}));
    const Tensor expected = ToHost(Compute(input));
    graph->Launch();
    EXPECT_TRUE(Matches(output, expected));
  }
}

TEST_F(StreamsTest, AGraphCannotWaitAndLeavesTheThreadUsable) {
  const Tensor tensor = ToGpu(Iota({1}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { LoadLibrary().Capture([&] { Item<float>(tensor); }); }),
                       {"graph cannot wait"}));
  EXPECT_EQ(LoadLibrary().CurrentStream(0), nullptr);
  EXPECT_TRUE(Matches(Clone(tensor), Iota({1})));
}

TEST_F(StreamsTest, RunningOutOfMemoryIsAnErrorThatPasses) {
  try {
    Tensor::Empty(DType::kUInt8, {int64_t{1} << 42}, MemoryFormat::kContiguous, Gpu());
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory);
    EXPECT_TRUE(Mentions(error.what(), {"out of memory on cuda:0", "4194304 MiB", "MiB free"}));
  }
  EXPECT_TRUE(Matches(Contiguous(Transpose(ToGpu(Iota({2, 2})), 0, 1)),
                      View(VectorOf<float>({0, 2, 1, 3}), {2, 2})));
}

TEST_F(StreamsTest, NamesADeviceThatIsNotThere) {
  EXPECT_TRUE(Mentions(ErrorOf([] { DeviceGuard guard(40); }), {"no device cuda:40"}));
  EXPECT_TRUE(Mentions(ErrorOf([] { DeviceGuard guard(-2); }), {"no device cuda:-2"}));
}

}  // namespace
}  // namespace aoti::shim::cuda
