#include "proxy_executor/stable/registration.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "tests/support/errors.h"

namespace aoti::proxy::stable {
namespace {

using testing::ErrorOf;
using testing::Mentions;

template <Value kAnswer>
void Answer(Value* stack, uint64_t /*num_arguments*/, uint64_t /*num_results*/) {
  *stack = kAnswer;
}

Registrations Schema(const std::string& schema) { return {{{.name = "a::b", .schema = schema}}}; }

Registrations KernelFor(const std::string& key, Kernel kernel) {
  return {{{.name = "a::b", .kernel = kernel, .dispatch_key = key}}};
}

TEST(RegistrationTest, PrefersEachDevicesOwnKernelInAnyOrderOfLibraries) {
  const std::array libraries = {Schema("b() -> int"), KernelFor("CPU", Answer<1>),
                                KernelFor("CompositeImplicitAutograd", Answer<2>),
                                KernelFor("CUDA", Answer<3>)};
  std::array order = {0, 1, 2, 3};
  do {
    OpRegistry ops;
    for (const int index : order) AddRegistrations(libraries.at(index), ops);
    ASSERT_NE(ops.Find("a::b"), nullptr);
    EXPECT_EQ(KernelOf(*ops.Find("a::b"), DeviceType::kCpu), &Answer<1>);
    EXPECT_EQ(KernelOf(*ops.Find("a::b"), DeviceType::kCuda), &Answer<3>);
    EXPECT_EQ(ops.WhyMissing("a::b"), "");
  } while (std::ranges::next_permutation(order).found);
}

TEST(RegistrationTest, AKernelForNoDeviceLeavesAnOpOfTwoLibrariesAlone) {
  OpRegistry ops;
  ops.Def("a::b", [] { return int64_t{1}; });
  for (const Registrations& library :
       {Schema("b() -> int"), KernelFor("CUDA", Answer<2>), KernelFor("Meta", Answer<3>)}) {
    AddRegistrations(library, ops);
  }
  EXPECT_EQ(ops.Find("a::b")->devices, AOTI_OP_ON_CPU | AOTI_OP_ON_CUDA);
}

std::string WhyMissing(const Registrations& first, const Registrations& second) {
  OpRegistry ops;
  AddRegistrations(first, ops);
  AddRegistrations(second, ops);
  EXPECT_EQ(ops.Find("a::b"), nullptr);
  return ops.WhyMissing("a::b");
}

TEST(RegistrationTest, SaysWhyAnOpCannotBeUsed) {
  const Registrations cpu = KernelFor("CPU", Answer<1>);
  EXPECT_TRUE(Mentions(WhyMissing(cpu, {}), {"no schema", "m.def"}));
  EXPECT_TRUE(Mentions(WhyMissing(Schema("b() -> int"), KernelFor("XPU", Answer<1>)), {"no CPU"}));
  EXPECT_TRUE(Mentions(WhyMissing(Schema("b(Scalar s) -> int"), cpu), {"Scalar \"s\""}));
  EXPECT_TRUE(Mentions(WhyMissing(Schema("b(Stream s) -> int"), cpu), {"Stream"}));
}

TEST(RegistrationTest, RefusesTwoSchemasForOneName) {
  OpRegistry ops;
  AddRegistrations(Schema("b() -> int"), ops);
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { AddRegistrations(Schema("b() -> ()"), ops); }), {"a::b", "twice"}));
}

}  // namespace
}  // namespace aoti::proxy::stable
