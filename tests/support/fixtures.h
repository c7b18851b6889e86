// The models that PyTorch compiled for the tests, with eager's answers, and the
// installed tree. A test asks for them with `fixtures` and `install_tree` in its BUILD rule.
#pragma once

#include <aoti/tensor.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/temp_dir.h"

namespace aoti::testing {

inline constexpr std::string_view kDefaultTorchVersion = "2.16.0";

// A file of a fixture. Throws if the fixture was not built.
std::string FixturePath(std::string_view name, std::string_view file = "model.pt2",
                        std::string_view torch_version = kDefaultTorchVersion);

// A file of the installed tree, such as "bin/aoti".
std::string InstalledPath(std::string_view file);

// Copies the model library out of a package, as a bare .so. Returns its path.
std::string ExtractLibrary(const std::string& package, const TempDir& folder);

// The tensors of a file keyed <prefix>0, <prefix>1, ..., in that order.
std::vector<Tensor> ReadNumberedTensors(const std::string& path, std::string_view prefix);

// One call of a fixture's model.
struct Case {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;  // Eager PyTorch's.
};

Case LoadCase(std::string_view name, std::string_view case_name = "default",
              std::string_view torch_version = kDefaultTorchVersion);

// EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs)). The error is
// relative to each tensor's largest value; see io::Compare. Dtypes narrower than
// float32 get their default tolerance where that is wider.
::testing::AssertionResult MatchesEager(const std::vector<Tensor>& actual,
                                        const std::vector<Tensor>& expected,
                                        double relative_error = 1e-4);

}  // namespace aoti::testing
