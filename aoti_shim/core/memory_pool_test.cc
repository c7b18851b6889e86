#include "aoti_shim/core/memory_pool.h"

#include <aoti/error.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <thread>
#include <vector>

namespace aoti::shim {
namespace {

TEST(MemoryPoolTest, GivesAlignedDisjointBlocksOfEverySize) {
  const MemoryPool::Ptr pool = MemoryPool::Create();
  const MemoryPool::Scope scope(*pool);
  std::vector<std::pair<unsigned char*, size_t>> blocks;
  for (size_t size = 1; size < 100000; size += size / 7 + 1) {
    auto* block = static_cast<unsigned char*>(MemoryPool::Allocate(size));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % MemoryPool::kAlignment, 0);
    std::memset(block, static_cast<int>(size % 251), size);
    blocks.emplace_back(block, size);
  }
  for (const auto& [block, size] : blocks) {
    EXPECT_EQ(block[0], size % 251);
    EXPECT_EQ(block[size - 1], size % 251);
    MemoryPool::Free(block);
  }
}

TEST(MemoryPoolTest, ReusesABlockFreedOnAnotherThread) {
  const MemoryPool::Ptr pool = MemoryPool::Create();
  const MemoryPool::Scope scope(*pool);
  void* first = MemoryPool::Allocate(1000);
  std::thread(MemoryPool::Free, first).join();
  void* second = MemoryPool::Allocate(900);
  EXPECT_EQ(second, first);
  MemoryPool::Free(second);
}

TEST(MemoryPoolTest, BlocksOutliveTheirPool) {
  MemoryPool::Ptr pool = MemoryPool::Create();
  int* number = nullptr;
  {
    const MemoryPool::Scope scope(*pool);
    number = new (MemoryPool::Allocate(sizeof(int))) int(7);
  }
  pool.reset();
  EXPECT_EQ(*number, 7);
  MemoryPool::Free(number);
}

TEST(MemoryPoolTest, ReturnsSizesThatAreNoLongerUsed) {
  const MemoryPool::Ptr pool = MemoryPool::Create();
  const auto run = [&](int64_t bytes) {
    const MemoryPool::Scope scope(*pool);
    const Scratch<char> buffer(bytes);
  };
  run(1 << 20);
  run(64);
  EXPECT_EQ(pool->reserved_bytes(), (1 << 20) + 64);
  for (uint32_t i = 0; i < 2 * MemoryPool::kScopesPerTrim; ++i) run(64);
  EXPECT_EQ(pool->reserved_bytes(), 64);
}

TEST(MemoryPoolTest, HoldsNoMoreThanItsLargestScopeUsed) {
  const MemoryPool::Ptr pool = MemoryPool::Create();
  for (int64_t megabytes = 1; megabytes <= 64; ++megabytes) {
    const MemoryPool::Scope scope(*pool);
    const Scratch<char> first(megabytes << 20);
    const Scratch<char> second(megabytes << 19);
  }
  EXPECT_EQ(pool->reserved_bytes(), 96 << 20);
  pool->ReleaseIdle();
  EXPECT_EQ(pool->reserved_bytes(), 0);
}

TEST(MemoryPoolTest, DoesNotHoardOutputsThatAreFreedTogether) {
  const MemoryPool::Ptr pool = MemoryPool::Create();
  std::vector<void*> outputs(20);
  for (void*& output : outputs) {
    const MemoryPool::Scope scope(*pool);
    output = MemoryPool::Allocate(1 << 20);
  }
  for (void* output : outputs) MemoryPool::Free(output);
  EXPECT_EQ(pool->reserved_bytes(), 1 << 20);
}

TEST(MemoryPoolTest, RefusesAnImpossibleSize) {
  EXPECT_THROW(MemoryPool::Allocate(SIZE_MAX), Error);
}

}  // namespace
}  // namespace aoti::shim
