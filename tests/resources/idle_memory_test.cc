// What a model keeps between runs of many sizes.
#include <aoti/model.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/support/fixtures.h"
#include "tests/support/process.h"

namespace aoti::testing {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kRowBytes = 49152 * sizeof(float);

void RunOn(const Model& model, const std::vector<int64_t>& sizes) {
  const Tensor input = Tensor::Empty(DType::kFloat32, sizes);
  std::fill_n(input.mutable_data<float>(), input.numel(), 1.0F);
  model.Run({input});
}

// Lets the process have so many more bytes of addresses, for a scope.
class AddressLimit {
 public:
  explicit AddressLimit(int64_t room) {
    getrlimit(RLIMIT_AS, &before_);
    const rlimit limit{static_cast<rlim_t>(StatusBytes("VmSize:") + room), before_.rlim_max};
    setrlimit(RLIMIT_AS, &limit);
  }
  AddressLimit(const AddressLimit&) = delete;
  AddressLimit& operator=(const AddressLimit&) = delete;
  ~AddressLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

class IdleMemoryTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (kSanitized) GTEST_SKIP() << "a sanitizer keeps freed memory";
    RunOn(model_, {2, 1});
    resident_ = StatusBytes("VmRSS:");
  }

  int64_t Growth() const { return StatusBytes("VmRSS:") - resident_; }

  const Model model_{FixturePath("wide_rows"), {.num_threads = 2}};
  int64_t resident_ = 0;
};

TEST_F(IdleMemoryTest, ItIsNoMoreThanTheLargestRunNeedsAndSoonLess) {
  for (int64_t rows = 1; rows <= 1000; rows += 27) RunOn(model_, {rows, 1});
  EXPECT_LE(Growth(), (1000 * kRowBytes) + (4 * kMiB));
  for (int i = 0; i < 200; ++i) RunOn(model_, {2, 1});
  EXPECT_LE(Growth(), 4 * kMiB);
}

TEST_F(IdleMemoryTest, ACallReleasesIt) {
  RunOn(model_, {500, 1});
  ASSERT_GE(Growth(), 400 * kRowBytes);
  model_.ReleaseIdleMemory();
  EXPECT_LE(Growth(), 4 * kMiB);
}

TEST_F(IdleMemoryTest, ItIsGivenUpBeforeAnAllocationFails) {
  const Model other(FixturePath("wide_rows"), {.num_threads = 2});
  const AddressLimit limit(800 * kRowBytes);
  EXPECT_NO_THROW(RunOn(model_, {500, 1}));
  EXPECT_NO_THROW(RunOn(model_, {600, 1}));
  EXPECT_NO_THROW(RunOn(other, {600, 1}));
}

TEST_F(IdleMemoryTest, KernelsForManyImageSizesDoNotPileUp) {
  const Model model(FixturePath("any_image_size"), {.num_threads = 2});
  RunOn(model, {1, 3, 80, 80});
  resident_ = StatusBytes("VmRSS:");
  const AddressLimit limit(512 * kMiB);
  for (int64_t i = 0; i < 4096; ++i) RunOn(model, {1, 3, 16 + (i / 64), 16 + (i % 64)});
  EXPECT_LE(Growth(), 32 * kMiB);
}

}  // namespace
}  // namespace aoti::testing
