#include "aoti_shim/onednn/kernel_cache.h"

#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace aoti::shim::onednn {
namespace {

class IdleKernel final : public Kernel {
 public:
  std::string_view description() const override { return "idle"; }
  int64_t scratch_bytes() const override { return 0; }
  void Run(const Buffers& /*buffers*/) const override {}
};

TEST(KernelCacheTest, DropsTheLeastRecentlyUsed) {
  KernelCache cache(2);
  std::vector<int> made;
  for (const int threads : {1, 2, 1, 3, 1, 2}) {
    const auto kernel = cache.FindOrMake({Problem(), Window(), threads}, [&] {
      made.push_back(threads);
      return std::make_shared<IdleKernel>();
    });
    EXPECT_EQ(kernel->description(), "idle");
  }
  EXPECT_EQ(made, (std::vector{1, 2, 3, 2}));
}

TEST(KernelKeyTest, CoversStrides) {
  const KernelKey rows({.input = {DType::kFloat32, {2, 2}, {2, 1}}}, {}, 1);
  const KernelKey columns({.input = {DType::kFloat32, {2, 2}, {1, 2}}}, {}, 1);
  EXPECT_NE(rows.bytes(), columns.bytes());
}

}  // namespace
}  // namespace aoti::shim::onednn
