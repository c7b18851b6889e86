// Reads and writes tuning files, in the form of tuning.fbs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/byte_source.h"

namespace aoti::schemas {

inline constexpr uint32_t kTuningVersion = 1;
inline constexpr uint64_t kMaxTuningBytes = uint64_t{16} << 20;

// tuning.fbs describes the fields.
struct TuningFile {
  struct Processor {
    std::string model;
    std::vector<std::string> instruction_sets;

    bool operator==(const Processor&) const = default;
  };

  struct Choice {
    std::string op;
    std::vector<int64_t> key;
    int32_t threads = 0;
    std::string candidate;

    bool operator==(const Choice&) const = default;
  };

  uint32_t version = kTuningVersion;
  Processor processor;
  std::vector<Choice> choices;

  bool operator==(const TuningFile&) const = default;
};

// Throws kInvalidArgument if the result would be too large to read.
std::string WriteTuningFile(const TuningFile& tuning);

// Throws kBadFormat for a damaged file or one of another kind, and kUnsupported for another
// version.
TuningFile ReadTuningFile(const ByteSource& source);

}  // namespace aoti::schemas
