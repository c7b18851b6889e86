#include <memory>
#include <thread>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "tests/cuda/on_double.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

class AllocatorTest : public DoubleTest {
 protected:
  static Tensor NewTensor(int64_t count = 1000) {
    return Tensor::Empty(DType::kFloat32, {count}, MemoryFormat::kContiguous, Gpu());
  }

  // Returns the address of a tensor that a run has filled and freed.
  void* RunOn(Stream stream) const {
    const StreamGuard guard(stream, 0);
    void* address = nullptr;
    library().Run({}, [&] {
      const Tensor tensor = NewTensor();
      Fill(tensor, 1);
      address = tensor.data();
    });
    return address;
  }

  static size_t BytesInUse() { return fake::TheGpu()->BytesInUse(0); }
};

TEST_F(AllocatorTest, AStreamGetsItsOwnBlocksBackAtOnce) {
  cudaStream_t stream = NewStream();
  void* const address = RunOn(stream);
  const int64_t allocations = records().allocations;
  for (int run = 0; run < 10; ++run) EXPECT_EQ(RunOn(stream), address);
  EXPECT_EQ(records().allocations, allocations);
  EXPECT_FALSE(fake::TheGpu()->MarkNow(stream).is_reached());  // And nothing has waited for it.
}

TEST_F(AllocatorTest, AnotherStreamGetsThemOnlyOnceTheWorkIsOver) {
  cudaStream_t first = NewStream();
  void* const address = RunOn(first);
  EXPECT_NE(RunOn(NewStream()), address);
  library().Synchronize(first);
  EXPECT_EQ(RunOn(NewStream()), address);
}

TEST_F(AllocatorTest, AnOutputThatIsFreedAfterItsRunWaitsForTheNextRun) {
  cudaStream_t stream = NewStream();
  void* address = nullptr;
  {
    const StreamGuard guard(stream, 0);
    Tensor output;
    library().Run({}, [&] { output = NewTensor(); });
    library().Synchronize(stream);
    Fill(output, 1);  // The caller's own work, which no checkpoint covers.
    address = output.data();
    std::thread([&] { output.Reset(); }).join();
  }
  EXPECT_NE(RunOn(NewStream()), address);
  EXPECT_EQ(RunOn(stream), address);
}

TEST_F(AllocatorTest, ABlockServesSimilarSizesAlone) {
  void* const address = NewTensor(10'000).data();
  EXPECT_EQ(NewTensor(7000).data(), address);
  EXPECT_NE(NewTensor(4000).data(), address);
  EXPECT_NE(NewTensor(12'000).data(), address);
  EXPECT_EQ(NewTensor(0).data(), nullptr);
}

TEST_F(AllocatorTest, DevicesShareNothing) {
  void* const address = RunOn(nullptr);
  library().SynchronizeDevice();
  EXPECT_NE(Tensor::Empty(DType::kFloat32, {1000}, MemoryFormat::kContiguous, Gpu(1)).data(),
            address);
}

TEST_F(AllocatorTest, EmptiesTheCacheBeforeItGivesUp) {
  machine().memory = BytesInUse() + (size_t{10} << 20);
  {
    const StreamGuard other(NewStream(), 0);
    Zero(NewTensor(1 << 21));
  }
  const Tensor large = NewTensor(1 << 21);
  EXPECT_TRUE(testing::Mentions(testing::ErrorOf([] { NewTensor(1 << 20); }),
                                {"cannot allocate 4 MiB, with 2 of its"}));
}

TEST_F(AllocatorTest, AStreamForEachRunLeavesABoundedCache) {
  for (int run = 0; run < 2000; ++run) {
    const StreamGuard guard(NewStream(), 0);
    NewTensor();
  }
  EXPECT_LT(BytesInUse(), size_t{300} * 4096);
}

TEST_F(AllocatorTest, AGraphKeepsWhatItFreed) {
  void* address = nullptr;
  std::unique_ptr<Graph> graph = library().Capture([&] {
    const Tensor scratch = NewTensor();
    Zero(scratch);
    address = scratch.data();
  });
  library().ReleaseCachedMemory();
  EXPECT_TRUE(fake::TheGpu()->DeviceOf(address));
  EXPECT_NE(RunOn(nullptr), address);
  graph.reset();
  library().ReleaseCachedMemory();
  EXPECT_FALSE(fake::TheGpu()->DeviceOf(address));
}

TEST_F(AllocatorTest, LastingMemoryOutlastsTheWorkThatReadsIt) {
  const StreamGuard guard(NewStream(), 0);
  Tensor copy;
  {
    const Tensor weight(AllocateStorage(16, 0, Memory::kLasting), DType::kFloat32, {4}, {1});
    Copy(weight, Iota({4}));
    copy = Clone(weight);
  }
  EXPECT_TRUE(Matches(copy, Iota({4})));
}

TEST_F(AllocatorTest, ConcurrentRunsOnTheirOwnStreamsNeverMeet) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([this, thread] {
      const StreamGuard guard(NewStream(), 0);
      for (int run = 0; run < 100; ++run) {
        library().Run({}, [&] {
          const Tensor tensor = NewTensor(4);
          Fill(tensor, thread);
          if (run % 3 == 0) library().ReleaseCachedMemory();
          if (run % 2 == 0) {
            EXPECT_EQ(Values<int>(ToHost(Clone(tensor))), std::vector(4, thread));
          }
        });
      }
    });
  }
}

}  // namespace
}  // namespace aoti::shim::cuda
