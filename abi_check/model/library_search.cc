#include "abi_check/model/library_search.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <sstream>

#include "abi_check/model/host_cpu.h"
#include "aoti_shim/core/kernel_library.h"
#include "base/fail.h"

namespace aoti::check {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> Folders(const formats::ElfFile& elf, int64_t tag,
                                 std::string_view origin) {
  std::vector<std::string> folders;
  std::istringstream list(Join(elf.DynamicStrings(tag), ":"));
  for (std::string folder; std::getline(list, folder, ':');) {
    for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
      if (!origin.empty() && folder.starts_with(token)) folder.replace(0, token.size(), origin);
    }
    folders.push_back(folder);
  }
  return folders;
}

// The rpaths of the runtime and the program, LD_LIBRARY_PATH, and the system's folders.
std::vector<std::string> ProcessFolders() {
  Dl_info self{};
  void* runtime = nullptr;
  Dl_serinfo sizes{};
  if (dladdr1(reinterpret_cast<void*>(&ProcessFolders), &self, &runtime, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(runtime, RTLD_DI_SERINFOSIZE, &sizes) != 0) {
    return {};
  }
  std::vector<Dl_serinfo> buffer((sizes.dls_size / sizeof(sizes)) + 1, sizes);
  if (dlinfo(runtime, RTLD_DI_SERINFO, buffer.data()) != 0) return {};
  std::vector<std::string> folders;
  for (const Dl_serpath& entry : std::span(+buffer[0].dls_serpath, sizes.dls_cnt)) {
    folders.emplace_back(entry.dls_name);
  }
  return folders;
}

// Every version of the cache's format keeps whole paths as C strings.
std::optional<LibraryFile> SearchCache(std::string_view name) {
  const std::string path = "/etc/ld.so.cache";
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  std::istringstream cache(formats::Member(path, OpenFile(path)).ReadAll());
  const std::string suffix = Concat('/', name);
  for (std::string entry; std::getline(cache, entry, '\0');) {
    if (!entry.ends_with(suffix)) continue;
    if (auto file = ReadLibraryFile(entry)) return file;
  }
  return std::nullopt;
}

}  // namespace

SearchPath SearchPath::Extend(const formats::ElfFile& elf, std::string_view origin) const {
  SearchPath path{Folders(elf, DT_RPATH, origin), Folders(elf, DT_RUNPATH, origin)};
  if (!path.runpath.empty()) path.rpath.clear();
  path.rpath.insert(path.rpath.end(), rpath.begin(), rpath.end());
  return path;
}

std::optional<LibraryFile> ReadLibraryFile(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return std::nullopt;
  try {
    LibraryFile file{path, formats::ElfFile(formats::Member(path, OpenFile(path)))};
    if (file.elf.Machine() != HostMachine()) return std::nullopt;
    return file;
  } catch (const Error& error) {
    // A lack of descriptors or memory says nothing about the file.
    if (error.code() == ErrorCode::kSystem || error.code() == ErrorCode::kOutOfMemory) throw;
    return std::nullopt;
  }
}

std::optional<LibraryFile> SearchForLibrary(std::string_view name, const SearchPath& path) {
  if (name.find('/') != std::string_view::npos) return ReadLibraryFile(std::string(name));
  const std::vector<std::string> first =
      path.runpath.empty() ? path.rpath : std::vector<std::string>();
  for (const auto& folders : {first, ProcessFolders(), path.runpath}) {
    for (const std::string& folder : folders) {
      if (auto file = ReadLibraryFile(fs::path(folder) / name)) return file;
    }
  }
  return SearchCache(name);
}

SearchPath KernelSearchPath() {
  return shim::KernelFolder().empty() ? SearchPath() : SearchPath{.rpath = {shim::KernelFolder()}};
}

}  // namespace aoti::check
