#include "aoti_runner/model/attachments.h"

#include <algorithm>
#include <cstdint>

#include "base/fail.h"

namespace aoti::runner {
namespace {

constexpr uint64_t kMaxKeptBytes = uint64_t{256} << 20;

}  // namespace

Attachments::Attachments(const formats::ExtraFiles& files) {
  uint64_t room = kMaxKeptBytes;
  for (const auto& [name, file] : files) {
    file_names_.push_back(name);
    try {
      if (file.size() > room) {
        Fail(ErrorCode::kUnsupported, "the extra file ", name, " has ", file.size(),
             " bytes, and a model keeps ", kMaxKeptBytes >> 20,
             " MiB of such files; unzip it from the package");
      }
      room -= file.size();
      files_.emplace_back(file.ReadAll());
    } catch (const Error& error) {
      files_.emplace_back(error);
    }
  }
}

const std::string& Attachments::File(std::string_view name) const {
  const auto found = std::ranges::lower_bound(file_names_, name, std::less<>());
  if (found == file_names_.end() || *found != name) {
    Fail(ErrorCode::kNotFound, "the package has no extra file ", name,
         file_names_.empty() ? "" : "; it has ", Join(file_names_));
  }
  const std::variant<std::string, Error>& file = files_[found - file_names_.begin()];
  if (const Error* error = std::get_if<Error>(&file)) throw Error(*error);
  return std::get<std::string>(file);
}

}  // namespace aoti::runner
