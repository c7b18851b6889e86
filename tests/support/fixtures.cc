#include "tests/support/fixtures.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "formats/archive/zip.h"
#include "formats/tensors/compare.h"
#include "formats/tensors/tensor_file.h"

namespace aoti::testing {
namespace {

std::string RootFromEnvironment(const char* variable) {
  const char* root = std::getenv(variable);
  if (root == nullptr) Fail(ErrorCode::kNotFound, variable, " is not set; use ./dev test");
  return std::filesystem::absolute(root);
}

}  // namespace

std::string FixturePath(std::string_view name, std::string_view file,
                        std::string_view torch_version) {
  const std::string folder =
      Concat(RootFromEnvironment("AOTI_FIXTURES"), '/', torch_version, '/', name);
  if (!std::filesystem::is_directory(folder)) {
    Fail(ErrorCode::kNotFound, "the fixture ", folder, " was not built; use ./dev test");
  }
  return Concat(folder, '/', file);
}

std::string InstalledPath(std::string_view file) {
  return Concat(RootFromEnvironment("AOTI_PREFIX"), '/', file);
}

std::string ExtractLibrary(const std::string& package, const TempDir& folder) {
  for (const formats::Member& member : formats::ReadZip(OpenFile(package))) {
    if (member.name().ends_with(".so")) return folder.Write("model.so", member.ReadAll());
  }
  Fail(ErrorCode::kNotFound, package, " holds no library");
}

std::vector<Tensor> ReadNumberedTensors(const std::string& path, std::string_view prefix) {
  std::vector<io::NamedTensor> named = io::ReadTensorFile(path);
  std::vector<Tensor> ordered;
  for (size_t i = 0; i < named.size(); ++i) {
    const auto found = std::ranges::find(named, Concat(prefix, i), &io::NamedTensor::name);
    if (found == named.end()) Fail(ErrorCode::kNotFound, path, " has no ", prefix, i);
    ordered.push_back(std::move(found->tensor));
  }
  return ordered;
}

Case LoadCase(std::string_view name, std::string_view case_name, std::string_view torch_version) {
  const std::string stem = FixturePath(name, case_name, torch_version);
  return {ReadNumberedTensors(stem + ".inputs.safetensors", "input"),
          ReadNumberedTensors(stem + ".outputs.safetensors", "output")};
}

::testing::AssertionResult MatchesEager(const std::vector<Tensor>& actual,
                                        const std::vector<Tensor>& expected,
                                        double relative_error) {
  if (actual.size() != expected.size()) {
    return ::testing::AssertionFailure()
           << "expected " << expected.size() << " outputs, got " << actual.size();
  }
  std::string differences;
  for (size_t i = 0; i < actual.size(); ++i) {
    const DType dtype = expected[i].dtype();
    const double floor = ElementSize(dtype) < sizeof(float) ? io::DefaultTolerance(dtype).rtol : 0;
    const io::Comparison comparison =
        io::Compare(actual[i], expected[i], {.rtol = std::max(relative_error, floor)});
    if (!comparison.matches) differences += Concat("\noutput", i, ": ", comparison.description);
  }
  if (differences.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << differences;
}

}  // namespace aoti::testing
