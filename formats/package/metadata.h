// The JSON file of strings that PyTorch writes beside a model's library.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "formats/archive/member.h"

namespace aoti::formats {

struct ModelMetadata {
  // What PyTorch recorded of the target. A field is empty where it recorded none.
  std::string device;              // "cpu", "cuda"
  std::string platform;            // "linux"
  std::string machine;             // "x86_64"
  std::string cpu_isa;             // "AVX2", "AVX512 AVX512_VNNI"
  std::string compute_capability;  // "90"

  // Every entry as libtorch's loader gives it: those above, and the owner's own. A value that is
  // not a string is here as its JSON.
  std::map<std::string, std::string, std::less<>> entries;
};

// Throws kBadFormat unless `file` holds a JSON object.
ModelMetadata ReadMetadata(const Member& file);

}  // namespace aoti::formats
