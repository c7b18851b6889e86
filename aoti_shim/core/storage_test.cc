#include "aoti_shim/core/storage.h"

#include <gtest/gtest.h>

#include <memory>

#include "aoti_shim/core/storage_alias.h"

namespace aoti::shim {
namespace {

TEST(StorageTest, ReleasesItsOwnerWithTheLastReference) {
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> watch = owner;
  Storage first(owner.get(), sizeof(int), {}, StorageKind::kOwned, owner);
  owner.reset();
  Storage second = first;
  first = {};
  EXPECT_FALSE(watch.expired());
  second = {};
  EXPECT_TRUE(watch.expired());
}

TEST(StorageTest, DerivesOnceForEachKeyAndType) {
  const Storage weight(nullptr, 0, {}, StorageKind::kConstantWeight);
  int calls = 0;
  const auto make = [&] { return ++calls; };
  EXPECT_EQ(weight.Derived<int>({1, 2}, make), 1);
  EXPECT_EQ(weight.Derived<int>({1, 3}, make), 2);
  EXPECT_EQ(weight.Derived<int64_t>({1, 2}, make), 3);
  EXPECT_EQ(weight.Derived<int>({1, 2}, make), 1);
}

TEST(StorageTest, AnAliasSharesDerivedDataButNotTheReferenceCount) {
  int bytes = 0;
  Storage original(&bytes, sizeof(bytes), {}, StorageKind::kConstantWeight);
  const Storage first = AliasOf(original);
  const Storage second = AliasOf(original);
  original = {};
  int calls = 0;
  const auto make = [&] { return ++calls; };
  EXPECT_EQ(&first.Derived<int>({}, make), &second.Derived<int>({}, make));
  EXPECT_FALSE(first.is_shared());
}

TEST(StorageTest, KeepsNothingDerivedFromMemoryThatCanChange) {
  const Storage buffer(nullptr, 0, {}, StorageKind::kMutableWeight);
  EXPECT_THROW(buffer.Derived<int>({}, [] { return 1; }), Error);
}

}  // namespace
}  // namespace aoti::shim
