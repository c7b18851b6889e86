// A target, written down. docs/manifest.md gives the format.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "abi_check/manifest/target.h"

namespace aoti::check {

struct LibraryContents {
  Names versions;
  Names symbols;  // Those that models import without a version.
};

struct Manifest {
  AbiVersion runtime_abi;
  AbiVersion plugin_abi;
  Platform platform;
  std::vector<int32_t> cuda_capabilities;
  Names functions;
  std::map<std::string, schemas::OpSchema, std::less<>> ops;
  Names cuda_ops;       // Those of `ops` that run on CUDA,
  Names cuda_only_ops;  // and those that do not run on the CPU.
  Names op_libraries;
  std::map<std::string, LibraryContents, std::less<>> libraries;
};

// Equal manifests give equal text.
std::string WriteManifest(const Manifest& manifest);

// Throws kBadFormat, or kUnsupported for a newer format. `label` begins the message.
Manifest ReadManifest(std::string_view json, std::string_view label = "the manifest");

std::unique_ptr<Target> MakeTarget(Manifest manifest);

}  // namespace aoti::check
