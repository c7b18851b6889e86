#include "tests/fuzz/target.h"

#include <algorithm>
#include <stdexcept>

#include "base/fail.h"
#include "tests/support/fixtures.h"

namespace aoti::fuzz {

const std::vector<Target>& AllTargets() {
  static const std::vector<Target> kTargets = {
      PackageTarget(),  LibraryTarget(),      SourceTarget(),     BoundsTarget(),
      CallSpecTarget(), NodeFileTarget(),     TensorFileTarget(), TuningFileTarget(),
      ManifestTarget(), OpaqueLayoutTarget(), StringsTarget(),    RecordingTarget(),
  };
  return kTargets;
}

const Target* FindTarget(std::string_view name) {
  const auto found = std::ranges::find(AllTargets(), name, &Target::name);
  return found != AllTargets().end() ? &*found : nullptr;
}

void Require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error(Concat("violated: ", property));
}

void RequireRefusal(const Error& error) {
  // No input here is large enough to justify running out of memory.
  if (error.code() == ErrorCode::kInternal || error.code() == ErrorCode::kOutOfMemory) {
    Require(false, Concat("an error blames the input: ", error.what()));
  }
  Require(*error.what() != '\0', "an error has a message");
}

std::vector<std::string_view> SplitParts(std::string_view input, size_t count) {
  std::vector<std::string_view> parts;
  for (size_t end = input.find(kSeparator); end != std::string_view::npos;
       end = input.find(kSeparator)) {
    parts.push_back(input.substr(0, end));
    input.remove_prefix(end + kSeparator.size());
  }
  parts.push_back(input);
  parts.resize(std::max(parts.size(), count));
  return parts;
}

std::string JoinParts(const Strings& parts) { return Join(parts, kSeparator); }

formats::ModelFiles FixtureFiles(std::string_view name) {
  return FixtureFiles(name, testing::kDefaultTorchVersion);
}

formats::ModelFiles FixtureFiles(std::string_view name, std::string_view torch_version) {
  return formats::Package::Open(testing::FixturePath(name, "model.pt2", torch_version)).Select();
}

}  // namespace aoti::fuzz
