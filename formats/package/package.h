// Finds the files of a compiled model: in a .pt2, a folder, or beside a library.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/archive/member.h"
#include "formats/package/extra_files.h"
#include "formats/package/metadata.h"

namespace aoti::formats {

// The model that is loaded from a package of several, unless another is named.
inline constexpr std::string_view kDefaultModel = "model";

struct ModelFiles {
  std::string name;
  Member library;
  std::optional<Member> source;         // The wrapper's C++.
  std::optional<Member> kernel_source;  // Absent where `source` holds the kernels too.
  std::optional<Member> nodes;          // The JSON that describes proxy calls.
  std::optional<Member> contract;       // From aoti_runner.export.
  std::optional<Member> weights_blob;
  std::optional<Member> weights_config;  // Says which of `weight_files` holds each weight.
  ExtraFiles weight_files;               // The package's. Empty without that config.
  std::vector<Member> kernel_binaries;   // For a GPU: .cubin and .fatbin files.
  ModelMetadata metadata;
  ExtraFiles extra_files;  // The package's, which all of its models share.
};

// Nothing is extracted to disk. Errors do not repeat the package's own path,
// except those from opening a file; callers add it as context.
class Package {
 public:
  // Opens a .pt2, a folder unpacked from one, or a model library, told apart by
  // content. A library brings along its node file, metadata, weights blob and the kernel binaries
  // of its folder, but never a source. Throws unless there is at least one compiled model.
  static Package Open(const std::string& path);

  // The same for a .pt2 or a library in memory. `bytes` must outlive the
  // package and every Member taken from it.
  static Package FromMemory(std::span<const std::byte> bytes);

  // Sorted. A bare library's one model is called "model".
  std::vector<std::string> model_names() const;

  // Without a name: the only model, or else the one called "model". Throws
  // kNotFound with the list of names when there is no such model.
  ModelFiles Select(std::optional<std::string_view> name = std::nullopt) const;

  // Checks the checksum of every entry, including those that no model uses.
  void Verify() const;

 private:
  struct Model {
    std::string name;
    std::vector<Member> files;           // Those directly in the model's folder.
    std::optional<Member> bare_library;  // Set if it was opened by itself.
  };

  Package(std::vector<Member> entries, std::vector<Model> models);
  static Package FromBytes(const std::string& name, const std::shared_ptr<const ByteSource>& bytes,
                           std::vector<Member> companions);
  static Package FromEntries(std::vector<Member> entries);

  std::vector<Member> entries_;
  std::vector<Model> models_;
  bool is_folder_ = false;
};

}  // namespace aoti::formats
