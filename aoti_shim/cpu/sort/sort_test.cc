#include "aoti_shim/cpu/sort/sort.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/cpu/sort/entries.h"

namespace aoti::shim::cpu {
namespace {

TEST(SortTest, KeepsTheOrderOfUnsigned64BitIntegers) {
  const Tensor x = VectorOf<uint64_t>({UINT64_MAX, 1, uint64_t{1} << 63});
  EXPECT_EQ(Values<int64_t>(Sort(x, 0, false)[1]), (std::vector<int64_t>{1, 2, 0}));
}

// PyTorch takes a few of many with std::partial_sort.
TEST(TopKTest, SkippingLosersDoesNotChangeTheChoiceAmongTies) {
  const Tensor x = Iota({2000});
  std::vector<Entry> entries(2000);
  for (int64_t i = 0; i < 2000; ++i) {
    entries[i] = {-(i * 7919 % 211), i};
    x.data<float>()[i] = static_cast<float>(-entries[i].key);
  }
  std::partial_sort(entries.begin(), entries.begin() + 25, entries.end(), ByKey());
  const std::vector<int64_t> indices = Values<int64_t>(TopK(x, 25, 0, true, true)[1]);
  ASSERT_EQ(indices.size(), 25U);
  for (size_t i = 0; i < indices.size(); ++i) EXPECT_EQ(indices[i], entries[i].index);
}

}  // namespace
}  // namespace aoti::shim::cpu
