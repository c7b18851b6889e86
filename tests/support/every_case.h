// Runs a fixture through the public API. The test must link //aoti_runner:shared.
#pragma once

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/fixtures.h"

namespace aoti::testing {

// Runs one case of the fixture.
inline ::testing::AssertionResult RunsAsEager(const Model& model, std::string_view fixture,
                                              std::string_view case_name = "default",
                                              std::string_view version = kDefaultTorchVersion) {
  const Case call = LoadCase(fixture, case_name, version);
  return MatchesEager(model.Run(call.inputs), call.outputs) << " in case " << case_name;
}

// Whatever the signature says of an output must be so.
inline void ExpectAsDeclared(const Model& model, const std::vector<Tensor>& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const AotiOutputInfo& declared = *model.signature().outputs[i];
    SCOPED_TRACE(declared.name);
    ASSERT_EQ(declared.is_none == 0, static_cast<bool>(outputs[i]));
    if (declared.dtype >= 0) {
      EXPECT_EQ(static_cast<DType>(declared.dtype), outputs[i].dtype());
    }
    if (declared.rank < 0) continue;
    ASSERT_EQ(declared.rank, outputs[i].sizes().size());
    for (int d = 0; d < declared.rank; ++d) {
      EXPECT_TRUE(declared.sizes[d] == -1 || declared.sizes[d] == outputs[i].sizes()[d]) << d;
    }
  }
}

inline void ExpectEveryCaseMatches(const std::string& name, const LoadOptions& options) {
  constexpr std::string_view kSuffix = ".inputs.safetensors";
  const std::filesystem::path package = FixturePath(name);
  const Model model(package, options);
  int cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(package.parent_path())) {
    const std::string file = entry.path().filename();
    if (!file.ends_with(kSuffix)) continue;
    const Case call = LoadCase(name, file.substr(0, file.size() - kSuffix.size()));
    // The second run finds recycled buffers and packed weights.
    for (int run = 0; run < 2; ++run) {
      const std::vector<Tensor> outputs = model.Run(call.inputs);
      EXPECT_TRUE(MatchesEager(outputs, call.outputs)) << file << ", run " << run;
      ExpectAsDeclared(model, outputs);
    }
    ++cases;
  }
  EXPECT_GT(cases, 0);
}

}  // namespace aoti::testing
