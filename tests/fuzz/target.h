// The fuzz targets, which libFuzzer and the property test both run.
#pragma once

#include <aoti/error.h>

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "formats/package/package.h"

namespace aoti::fuzz {

using Strings = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Parses `input`, and returns whether it was accepted. Any exception is a finding.
  bool (*check)(std::string_view input);
  // Inputs that `check` accepts.
  Strings (*seeds)();
  // Words that mutations insert.
  Strings dictionary;
};

const std::vector<Target>& AllTargets();

// Null if there is none of that name.
const Target* FindTarget(std::string_view name);

Target BoundsTarget();
Target CallSpecTarget();
Target LibraryTarget();
Target ManifestTarget();
Target NodeFileTarget();
Target OpaqueLayoutTarget();
Target PackageTarget();
Target RecordingTarget();
Target SourceTarget();
Target StringsTarget();
Target TensorFileTarget();
Target TuningFileTarget();

// Throws std::logic_error unless `property` holds.
void Require(bool holds, std::string_view property);

// Requires that `error` blames the input, and says something.
void RequireRefusal(const Error& error);

// False if `parse` refuses its input. Every other exception passes through.
template <std::invocable Parse>
bool Accepts(const Parse& parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    RequireRefusal(error);
    return false;
  }
}

// Divides an input that stands for several files or arguments.
inline constexpr std::string_view kSeparator = "\n==\n";

// The parts between separators; at least `count` of them, the missing ones empty.
std::vector<std::string_view> SplitParts(std::string_view input, size_t count = 1);
std::string JoinParts(const Strings& parts);

// The files of a model that PyTorch compiled: the newest one, unless a version is given.
formats::ModelFiles FixtureFiles(std::string_view name);
formats::ModelFiles FixtureFiles(std::string_view name, std::string_view torch_version);

}  // namespace aoti::fuzz
