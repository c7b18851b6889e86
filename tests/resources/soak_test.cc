// A server keeps a model for months, or loads new ones all day.
#include <aoti/model.h>
#include <aoti/ops.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <thread>

#include "tests/resources/usage.h"
#include "tests/support/fixtures.h"
#include "tests/support/process.h"

namespace aoti::testing {
namespace {

// The first few steps may fill caches. After that, `count` more must leave everything as it is.
void ExpectFlat(int64_t count, const std::function<void()>& step) {
  const auto repeat = [&](int64_t times) {
    for (int64_t i = 0; i < times && !::testing::Test::HasFailure(); ++i) step();
  };
  repeat(std::min<int64_t>(count / 10, 1000));
  const int64_t resident = StatusBytes("VmRSS:");
  const int64_t reserved = StatusBytes("VmSize:");
  const Usage before = Usage::Now();
  repeat(count);
  const Usage after = Usage::Now();
  EXPECT_EQ(after, before);
  if (kSanitized) return;
  constexpr int64_t kSlack = 1 << 20;  // The C library trims its heap in steps.
  EXPECT_LE(StatusBytes("VmRSS:"), resident + kSlack);
  EXPECT_LE(StatusBytes("VmSize:"), reserved + kSlack);
}

TEST(SoakTest, AThousandLoadsLeaveNothing) {
  for (const char* name : {"mlp", "weights_appended", "op_aten"}) {
    SCOPED_TRACE(name);
    const Case call = LoadCase(name);
    ExpectFlat(1000, [&] {
      EXPECT_TRUE(MatchesEager(Model(FixturePath(name)).Run(call.inputs), call.outputs));
    });
  }
}

TEST(SoakTest, AMillionRunsLeaveNothing) {
  const Model model(FixturePath("mlp"));
  const Case call = LoadCase("mlp");
  ExpectFlat(1'000'000, [&] { model.Run(call.inputs); });
  EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
}

TEST(SoakTest, HandlesThatGeneratedCodeLosesAreDeleted) {
  Ops library;
  library.LoadLibrary(FixturePath("stable_library", "libstable.so"));
  const Case call = LoadCase("quantized_layers");
  for (const AotiOps* ops : std::array<const AotiOps*, 2>{nullptr, library.get()}) {
    const Model model(FixturePath("quantized_layers"), {.num_threads = 1, .ops = ops});
    ExpectFlat(30, [&] { model.Run(call.inputs); });
  }
}

TEST(SoakTest, FailedRunsLeaveNothing) {
  const Model model(FixturePath("embedding"), {.num_threads = 2});
  const Case call = LoadCase("embedding");
  const Case bad = LoadCase("embedding");
  bad.inputs[0].mutable_data<int64_t>()[bad.inputs[0].numel() - 1] = 1'000'000;
  ExpectFlat(5000, [&] {
    EXPECT_THROW(model.Run(bad.inputs), Error);
    EXPECT_THROW(model.Run(std::vector<Tensor>()), Error);
  });
  EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
}

TEST(SoakTest, StoppedRunsLeaveNothing) {
  for (const char* name : {"bert", "frozen_layers", "quantized_layers", "op_aten"}) {
    SCOPED_TRACE(name);
    const Model model(FixturePath(name), {.num_threads = 2});
    const Case call = LoadCase(name);
    int points_left = 0;
    const RunOptions options{.should_stop = [](void* left) -> int32_t {
                               return --*static_cast<int*>(left) == 0 ? 1 : 0;
                             },
                             .should_stop_state = &points_left};
    model.Run(call.inputs);
    points_left = 0;
    model.Run(call.inputs, options);
    const int points = -points_left;
    ExpectFlat(20, [&] {
      for (int point = 1; point <= points; point += 1 + point / 8) {
        points_left = point;
        EXPECT_THROW(model.Run(call.inputs, options), Error);
      }
      model.ReleaseIdleMemory();
    });
  }
}

TEST(SoakTest, ThreadsThatComeAndGoLeaveNothing) {
  const Model model(FixturePath("mlp"), {.num_threads = 1});
  const Case call = LoadCase("mlp");
  ExpectFlat(1000, [&] {
    std::thread([&] { EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs)); }).join();
  });
}

}  // namespace
}  // namespace aoti::testing
