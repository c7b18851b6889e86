/// @file
/// Tells whether a model will load: C++ over <aoti/c/check.h>, which gives the
/// contracts. Each function returns JSON. Failures throw aoti::Error.
#pragma once

#include <aoti/c/check.h>
#include <aoti/model.h>

#include <string>

namespace aoti {

/// See aoti_check. An empty `manifest` stands for this runtime and host.
inline std::string Check(const std::string& path, const LoadOptions& options = {},
                         const std::string& manifest = "") {
  const AotiLoadOptions c_options = detail::ToC(options);
  char* json = nullptr;
  ThrowIfError(aoti_check(path.c_str(), &c_options, detail::NullIfEmpty(manifest), &json));
  return detail::TakeString(json);
}

/// See aoti_abi_dump. `ops` comes from aoti::Ops::get().
inline std::string AbiDump(const AotiOps* ops = nullptr) {
  char* json = nullptr;
  ThrowIfError(aoti_abi_dump(ops, &json));
  return detail::TakeString(json);
}

/// See aoti_abi_diff.
inline std::string AbiDiff(const std::string& old_manifest, const std::string& new_manifest) {
  char* json = nullptr;
  ThrowIfError(aoti_abi_diff(old_manifest.c_str(), new_manifest.c_str(), &json));
  return detail::TakeString(json);
}

}  // namespace aoti
