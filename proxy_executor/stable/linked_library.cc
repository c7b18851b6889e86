#include "proxy_executor/stable/linked_library.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "aoti_shim/link/llvm_openmp.h"
#include "aoti_shim/link/torch_imports.h"
#include "base/byte_source.h"
#include "base/fail.h"
#include "proxy_executor/stable/absent_cuda.h"

namespace aoti::proxy::stable {
namespace {

namespace fs = std::filesystem;
using formats::ElfFile;
using shim::LibraryImage;

bool SameBytes(const LibraryImage& a, const LibraryImage& b) {
  return std::ranges::equal(a.chunks(), b.chunks(), [](const auto& x, const auto& y) {
    return x.size == y.size && std::memcmp(x.bytes.get(), y.bytes.get(), x.size) == 0;
  });
}

bool IsLoaded(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

// Null if the system cannot find it.
void* OpenForGood(std::string_view name) {
  return dlopen(std::string(name).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

// Looks for a needed library along the run paths of the library in `origin`.
std::optional<std::string> FindOnRunPath(const ElfFile& elf, const std::string& origin,
                                         std::string_view name) {
  std::vector<std::string_view> lists = elf.DynamicStrings(DT_RUNPATH);
  if (lists.empty()) lists = elf.DynamicStrings(DT_RPATH);
  const std::string joined = Join(lists, ":");
  for (const auto part : std::views::split(joined, ':')) {
    std::string folder(part.begin(), part.end());
    for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(variable)) folder.replace(0, variable.size(), origin);
    }
    std::error_code absent;
    fs::path path = fs::canonical(fs::path(folder) / name, absent);
    if (!absent && !folder.empty()) return path;
  }
  return std::nullopt;
}

// The libraries that one needs. The system's loader cannot be left to find them: a
// private copy has no $ORIGIN, and some of them would bring in PyTorch.
class Dependencies {
 public:
  Dependencies(const ElfFile& elf, const std::string& origin) : elf_(elf) {
    for (const std::string_view needed : elf.DynamicStrings(DT_NEEDED)) {
      if (shim::IsTorchLibrary(needed)) continue;
      const std::optional<std::string> path = FindOnRunPath(elf, origin, needed);
      try {
        if (path) Load(std::string(needed), *path);
      } catch (const Error&) {
        RethrowWithContext(Concat("it needs ", needed));
      }
      if (shim::IsLlvmOpenMp(needed)) llvm_openmp_ = OpenForGood(needed);
      if (IsCudaRuntime(needed) && !path && OpenForGood(needed) == nullptr) {
        absent_cuda_runtime_ = replaced_.emplace_back(needed);
      }
    }
  }

  // A definition in one of the replaced libraries, or null.
  void* Find(std::string_view name) const {
    // Its teams come from that runtime, so their threads' numbers must too.
    if (llvm_openmp_ != nullptr && name.starts_with("omp_")) {
      return dlsym(llvm_openmp_, std::string(name).c_str());
    }
    if (IsFromAbsentCudaRuntime(name)) return FindAbsentCudaFunction(name);
    for (const LinkedLibrary* library : linked_) {
      if (void* address = library->code->Find(name)) return address;
    }
    for (const auto& [elf, handle] : unnamed_) {
      if (elf.FindDefinition(name) != nullptr) return dlsym(handle, std::string(name).c_str());
    }
    return nullptr;
  }

  const std::vector<std::string>& replaced() const { return replaced_; }
  const std::vector<const LinkedLibrary*>& linked() const { return linked_; }
  const std::string& absent_cuda_runtime() const { return absent_cuda_runtime_; }

 private:
  // That library names its symbols' version after itself.
  bool IsFromAbsentCudaRuntime(std::string_view name) const {
    return !absent_cuda_runtime_.empty() &&
           std::ranges::any_of(elf_.imports(), [&](const auto& import) {
             return import.name == name && IsCudaRuntime(import.version);
           });
  }

  void Load(const std::string& name, const std::string& path) {
    const formats::Member file(path, OpenFile(path));
    ElfFile elf(file);
    if (UsesTorch(elf)) {
      linked_.push_back(LinkLibrary(file, std::move(elf)));
    } else {
      if (IsLoaded(name)) return;
      void* handle = OpenForGood(path);
      if (handle == nullptr) Fail(ErrorCode::kUnsupported, dlerror());
      // The system's loader now knows it by that name, if that is its SONAME.
      if (std::ranges::count(elf.DynamicStrings(DT_SONAME), name) > 0) return;
      unnamed_.emplace_back(std::move(elf), handle);
    }
    replaced_.push_back(name);
  }

  const ElfFile& elf_;
  std::vector<const LinkedLibrary*> linked_;
  std::vector<std::pair<ElfFile, void*>> unnamed_;
  std::vector<std::string> replaced_;
  void* llvm_openmp_ = nullptr;
  std::string absent_cuda_runtime_;
};

void CheckFunctions(const ElfFile& elf, const Dependencies& dependencies) {
  std::vector<std::string_view> missing;
  for (const formats::ElfImport& import : elf.imports()) {
    if (import.weak || !shim::IsTorchFunction(import.name)) continue;
    if (shim::ResolveTorchImport(import.name) == nullptr &&
        dependencies.Find(import.name) == nullptr) {
      missing.push_back(import.name);
    }
  }
  if (missing.empty()) return;
  Fail(
      ErrorCode::kUnsupported, "it calls functions that this runtime lacks: ", Join(missing),
      "; if it is from a newer PyTorch, upgrade the runtime, or else build it without those calls");
}

void Link(LinkedLibrary& library) {
  const ElfFile& elf = library.image->elf();
  CheckUsesCAbiOnly(elf);
  const Dependencies dependencies(elf, fs::path(library.path).parent_path());
  CheckFunctions(elf, dependencies);
  library.dependencies = dependencies.linked();
  library.registrations = RecordRegistrations([&] {
    library.code = std::make_unique<shim::PrivateLibrary>(
        library.image, [&](std::string_view name) { return dependencies.Find(name); },
        dependencies.replaced());
  });
  if (dependencies.absent_cuda_runtime().empty()) return;
  for (Registration& entry : library.registrations.entries) {
    if (entry.dispatch_key == "CUDA") entry.absent_library = dependencies.absent_cuda_runtime();
  }
}

}  // namespace

bool UsesTorch(const ElfFile& elf) {
  return std::ranges::any_of(elf.DynamicStrings(DT_NEEDED), shim::IsTorchLibrary) ||
         std::ranges::any_of(elf.imports(), shim::IsTorchFunction, &formats::ElfImport::name);
}

void CheckUsesCAbiOnly(const ElfFile& elf) {
  constexpr size_t kShown = 5;
  const std::vector<std::string> names = shim::LibtorchCppImports(elf);
  if (names.empty()) return;
  Fail(ErrorCode::kUnsupported,
       "it imports libtorch's C++ symbols, so it only runs with libtorch: ",
       Join(std::span(names).first(std::min(names.size(), kShown)), "; "),
       names.size() > kShown ? Concat("; and ", names.size() - kShown, " more") : "",
       ". Name a libtorch with --libtorch, or port it to PyTorch's stable ABI "
       "(STABLE_TORCH_LIBRARY, torch::stable::Tensor), or write "
       "a plugin, starting from `aoti ops stub MODEL`");
}

const LinkedLibrary* LinkLibrary(const formats::Member& file, ElfFile elf) {
  static std::recursive_mutex mutex;
  // Never destroyed: tensors and threads may use a library's code until the process ends.
  static auto& libraries = *new std::vector<std::unique_ptr<LinkedLibrary>>;

  auto image = std::make_shared<const LibraryImage>(file, std::move(elf));
  const std::scoped_lock lock(mutex);
  for (const std::unique_ptr<LinkedLibrary>& known : libraries) {
    if (!SameBytes(*known->image, *image)) continue;
    if (known->code == nullptr) Fail(ErrorCode::kUnsupported, "the libraries need each other");
    return known.get();
  }
  LinkedLibrary& library =
      *libraries.emplace_back(std::make_unique<LinkedLibrary>(file.name(), std::move(image)));
  try {
    Link(library);
  } catch (...) {
    std::erase_if(libraries, [&](const auto& known) { return known.get() == &library; });
    throw;
  }
  return &library;
}

}  // namespace aoti::proxy::stable
