#include "formats/tensors/npz.h"

#include <miniz/miniz.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "formats/archive/wrong_file.h"
#include "formats/archive/zip.h"
#include "formats/tensors/npy.h"

namespace aoti::io {
namespace {

constexpr std::string_view kSuffix = ".npy";

// macOS keeps each file's attributes in a "._" twin.
bool IsArray(const formats::Member& member) {
  const std::string_view name = member.name();
  return name.ends_with(kSuffix) && !name.substr(name.rfind('/') + 1).starts_with("._");
}

// A small archive can inflate to a thousand times its size.
void RequireRoomFor(std::span<const formats::Member> arrays) {
  const auto memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  uint64_t total = 0;
  for (const formats::Member& array : arrays) total += array.size();
  if (total > memory) {
    Fail(ErrorCode::kOutOfMemory, "its arrays take ", total, " bytes, and this machine has ",
         memory, " bytes of memory");
  }
}

}  // namespace

std::vector<NamedTensor> ReadNpz(const std::shared_ptr<const ByteSource>& archive) {
  std::vector<formats::Member> members = formats::ReadZip(archive);
  if (!members.empty() && std::ranges::none_of(members, IsArray)) {
    Fail(ErrorCode::kBadFormat, formats::ExplainWrongEntries(members, formats::Wanted::kTensors));
  }
  std::erase_if(members, std::not_fn(IsArray));
  RequireRoomFor(members);
  std::vector<NamedTensor> tensors;
  for (formats::Member& member : members) {
    const formats::Member array = std::move(member);  // What it inflates is freed with it.
    const std::string& name = array.name();
    Tensor tensor = ReadNpy(array);
    tensors.push_back({name.substr(0, name.size() - kSuffix.size()), std::move(tensor)});
  }
  return tensors;
}

std::string EncodeNpz(std::span<const NamedView> tensors) {
  mz_zip_archive zip{};
  const auto check = [&zip](mz_bool succeeded) {
    if (succeeded == MZ_FALSE) {
      Fail(ErrorCode::kSystem, mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
    }
  };
  check(mz_zip_writer_init_heap(&zip, 0, 0));
  const std::unique_ptr<mz_zip_archive, mz_bool (*)(mz_zip_archive*)> writer(&zip,
                                                                             mz_zip_writer_end);
  for (const auto& [name, tensor] : tensors) {
    const std::string array = EncodeNpy(tensor);
    check(mz_zip_writer_add_mem(&zip, Concat(name, kSuffix).c_str(), array.data(), array.size(),
                                MZ_NO_COMPRESSION));
  }
  void* archive = nullptr;
  size_t size = 0;
  check(mz_zip_writer_finalize_heap_archive(&zip, &archive, &size));
  const std::unique_ptr<void, void (*)(void*)> owner(archive, mz_free);
  return {static_cast<const char*>(archive), size};
}

}  // namespace aoti::io
