#include "formats/package/package.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "base/byte_source.h"
#include "base/fail.h"
#include "base/pipe_source.h"
#include "formats/archive/wrong_file.h"
#include "formats/archive/zip.h"

namespace aoti::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kModelsFolder = "aotinductor";
constexpr std::string_view kLibrarySuffix = ".so";
constexpr std::string_view kWrapperSuffix = ".wrapper.so";  // Not in PyTorch 2.6.
// What follows the library's stem in the name of each companion file.
constexpr std::string_view kSourceSuffix = ".cpp";
constexpr std::string_view kNodesSuffix = ".json";
constexpr std::string_view kMetadataSuffix = "_metadata.json";
constexpr std::string_view kContractSuffix = "_contract.json";
constexpr std::string_view kBlobSuffix = "_weights.blob";
// The kernels' source has a stem of its own.
constexpr std::string_view kKernelSuffix = ".kernel.cpp";
constexpr std::string_view kWeightsConfig = "weights_config.json";

constexpr size_t kMaxFolderEntries = 100'000;

// Splits at the last separator. Some Windows tools write backslashes in a zip.
std::pair<std::string_view, std::string_view> SplitPath(std::string_view path) {
  const size_t slash = path.find_last_of("/\\");
  if (slash == std::string_view::npos) return {{}, path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

std::string_view BaseName(std::string_view path) { return SplitPath(path).second; }

std::string_view Stem(std::string_view library) {
  if (library.ends_with(kLibrarySuffix)) library.remove_suffix(kLibrarySuffix.size());
  return library;
}

// macOS keeps each file's attributes in a "._" twin.
bool IsAttributeFile(std::string_view path) { return BaseName(path).starts_with("._"); }

bool LooksLikeElf(const ByteSource& bytes) {
  std::array<char, 4> magic{};
  if (bytes.size() < magic.size()) return false;
  bytes.Read(0, std::as_writable_bytes(std::span(magic)));
  return magic == std::array{'\x7f', 'E', 'L', 'F'};
}

bool IsKernelBinary(std::string_view path) {
  return (path.ends_with(".cubin") || path.ends_with(".fatbin")) && !IsAttributeFile(path);
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// True also of a link to nothing, so that opening it fails and no file goes missing unnoticed.
bool IsMeantAsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ||
         (fs::is_symlink(path, ignored) && !fs::exists(path, ignored));
}

std::vector<fs::path> List(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> paths;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    if (paths.size() == kMaxFolderEntries) {
      Fail(ErrorCode::kBadFormat, folder.native(), ": expected a folder of at most ",
           kMaxFolderEntries, " entries");
    }
    paths.push_back(it->path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> List(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> paths = List(folder, error);
  if (error) Fail(ErrorCode::kSystem, "cannot list ", folder.native(), ": ", error.message());
  return paths;
}

// `root` may be a model's folder, any folder between that and the package's
// root, or the one in which the package was unpacked.
std::vector<fs::path> FindModelFolders(const fs::path& root) {
  std::vector<fs::path> parents;
  const fs::path below_package = fs::path("data") / kModelsFolder;
  for (const fs::path& path : {root / below_package, root / kModelsFolder}) {
    if (IsFolder(path)) parents.push_back(path);
  }
  if (root.filename() == kModelsFolder) parents.push_back(root);
  if (parents.empty()) {
    for (const fs::path& child : List(root)) {
      if (child.extension() == kLibrarySuffix) return {root};
      if (IsFolder(child / below_package)) parents.push_back(child / below_package);
    }
  }
  std::vector<fs::path> folders;
  for (const fs::path& parent : parents) {
    for (const fs::path& child : List(parent)) {
      if (IsFolder(child)) folders.push_back(child);
    }
  }
  return folders;
}

// None if the folder cannot be listed.
std::vector<Member> FindKernelBinaries(const fs::path& folder) {
  std::vector<Member> files;
  std::error_code error;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    std::error_code ignored;
    const std::string& name = it->path().native();
    // One that cannot be read matters only to a model that needs it, and is then missing.
    if (!IsKernelBinary(name) || !it->is_regular_file(ignored) || access(name.c_str(), R_OK) != 0)
      continue;
    files.emplace_back(name, OpenFileOnDemand(name));
  }
  return files;
}

// Only those that Select can use, as each holds a descriptor.
std::vector<Member> OpenModelFiles(const fs::path& folder) {
  std::vector<Member> files = FindKernelBinaries(folder);
  for (const fs::path& path : List(folder)) {
    const std::string& name = path.native();
    const bool wanted = name.ends_with(kLibrarySuffix) || name.ends_with(kSourceSuffix) ||
                        name.ends_with(kNodesSuffix) || name.ends_with(kBlobSuffix);
    if (wanted && !IsAttributeFile(name) && IsMeantAsFile(path)) {
      files.emplace_back(name, OpenFile(name));
    }
  }
  return files;
}

// The names in a folder that holds no model, for ExplainWrongEntries.
std::vector<Member> NamesOnly(const fs::path& root) {
  std::vector<Member> names;
  for (const fs::path& folder : {root, root / "models"}) {
    std::error_code ignored;
    for (const fs::path& path : List(folder, ignored)) {
      if (path.extension() != kSourceSuffix) names.emplace_back(path.native(), ViewMemory({}));
    }
  }
  return names;
}

std::optional<Member> FindNamed(std::span<const Member> files, std::string_view name) {
  const auto found = std::ranges::find(files, name, &Member::name);
  return found != files.end() ? std::optional(*found) : std::nullopt;
}

struct Candidates {
  std::vector<Member> files;
  bool generated = false;
};

// The files whose names end in `suffix`. Owners add files of their own, such as custom operators,
// so where PyTorch has marked some as generated, with a metadata file, only those count.
Candidates FindCandidates(std::span<const Member> files, std::string_view suffix) {
  std::set<std::string_view> names;
  for (const Member& file : files) names.insert(file.name());
  std::vector<Member> marked;
  std::vector<Member> unmarked;
  for (const Member& file : files) {
    const std::string_view name = file.name();
    if (!name.ends_with(suffix)) continue;
    const bool has_metadata =
        names.contains(Concat(name.substr(0, name.rfind('.')), kMetadataSuffix));
    (has_metadata ? marked : unmarked).push_back(file);
  }
  if (marked.empty()) return {std::move(unmarked), false};
  return {std::move(marked), true};
}

std::optional<Member> PickOne(std::string_view model, std::span<const Member> files,
                              std::string_view suffix) {
  const std::vector<Member> found = FindCandidates(files, suffix).files;
  if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found.front());
  std::vector<std::string_view> names;
  names.reserve(found.size());
  for (const Member& file : found) names.push_back(BaseName(file.name()));
  Fail(ErrorCode::kBadFormat, "expected one ", suffix, " file for model \"", model, "\", found ",
       found.size(), " (", Join(names), "); remove the others");
}

Member PickLibrary(std::string_view model, std::span<const Member> files) {
  const std::vector<Member> wrappers = FindCandidates(files, kWrapperSuffix).files;
  return wrappers.size() == 1 ? wrappers.front() : PickOne(model, files, kLibrarySuffix).value();
}

bool HoldsGeneratedLibrary(std::span<const Member> files) {
  return FindCandidates(files, kLibrarySuffix).generated ||
         !FindCandidates(files, kWrapperSuffix).files.empty();
}

[[noreturn]] void FailWithoutModel(std::span<const Member> entries) {
  Fail(ErrorCode::kBadFormat, ExplainWrongEntries(entries, Wanted::kModel));
}

}  // namespace

Package::Package(std::vector<Member> entries, std::vector<Model> models)
    : entries_(std::move(entries)), models_(std::move(models)) {}

Package Package::Open(const std::string& path) {
  if (IsFolder(path)) {
    std::error_code error;
    const fs::path root = fs::canonical(path, error);
    if (error) Fail(ErrorCode::kSystem, "cannot open ", path, ": ", error.message());
    std::vector<Member> entries;
    for (const fs::path& folder : FindModelFolders(root)) {
      std::ranges::move(OpenModelFiles(folder), std::back_inserter(entries));
    }
    if (entries.empty()) FailWithoutModel(NamesOnly(root));
    Package package = FromEntries(std::move(entries));
    package.is_folder_ = true;
    return package;
  }

  const std::shared_ptr<const ByteSource> bytes = OpenFileOrPipe(path);
  std::vector<Member> companions;
  if (LooksLikeElf(*bytes)) {
    companions = FindKernelBinaries(fs::absolute(path).parent_path());
    for (const std::string_view suffix :
         {kNodesSuffix, kMetadataSuffix, kContractSuffix, kBlobSuffix}) {
      const std::string sibling = Concat(Stem(path), suffix);
      if (IsMeantAsFile(sibling)) companions.emplace_back(sibling, OpenFile(sibling));
    }
  }
  return FromBytes(path, bytes, std::move(companions));
}

Package Package::FromMemory(std::span<const std::byte> bytes) {
  return FromBytes("the library in memory", ViewMemory(bytes), {});
}

Package Package::FromBytes(const std::string& name, const std::shared_ptr<const ByteSource>& bytes,
                           std::vector<Member> companions) {
  if (!LooksLikeElf(*bytes)) {
    if (LooksLikeZip(*bytes)) return FromEntries(ReadZip(bytes));
    Fail(ErrorCode::kBadFormat, ExplainWrongFile(*bytes, Wanted::kModel));
  }
  Model model{.name = std::string(kDefaultModel),
              .files = std::move(companions),
              .bare_library = Member(name, bytes)};
  return {{}, {std::move(model)}};
}

Package Package::FromEntries(std::vector<Member> entries) {
  std::map<std::string_view, std::vector<Member>> folders;
  for (const Member& entry : entries) {
    if (!IsAttributeFile(entry.name())) folders[SplitPath(entry.name()).first].push_back(entry);
  }
  const bool some_generated = std::ranges::any_of(
      folders, [](const auto& folder) { return HoldsGeneratedLibrary(folder.second); });
  std::erase_if(folders, [&](const auto& folder) {
    return some_generated ? !HoldsGeneratedLibrary(folder.second)
                          : FindCandidates(folder.second, kLibrarySuffix).files.empty();
  });
  if (folders.empty()) FailWithoutModel(entries);

  std::vector<Model> models;
  for (auto& [folder, files] : folders) {
    const auto [parent, name] = SplitPath(folder);
    if (BaseName(parent) == kModelsFolder) {
      models.push_back({.name = std::string(name), .files = std::move(files), .bare_library = {}});
    } else if (folders.size() == 1) {  // One model's files, moved out of their package.
      models.push_back(
          {.name = std::string(kDefaultModel), .files = std::move(files), .bare_library = {}});
    }
  }
  if (models.empty()) FailWithoutModel({});
  std::ranges::sort(models, {}, &Model::name);
  if (const auto twin = std::ranges::adjacent_find(models, {}, &Model::name);
      twin != models.end()) {
    Fail(ErrorCode::kBadFormat, "several packages here have a model called \"", twin->name,
         "\"; give the path of one package");
  }
  return {std::move(entries), std::move(models)};
}

std::vector<std::string> Package::model_names() const {
  std::vector<std::string> names;
  names.reserve(models_.size());
  for (const Model& model : models_) names.push_back(model.name);
  return names;
}

ModelFiles Package::Select(std::optional<std::string_view> name) const {
  const std::string_view wanted =
      name.value_or(models_.size() == 1 ? std::string_view(models_.front().name) : kDefaultModel);
  const auto model = std::ranges::find(models_, wanted, &Model::name);
  if (model == models_.end()) {
    Fail(ErrorCode::kNotFound,
         name ? Concat("there is no model called \"", wanted, '"') : "there are several models",
         "; choose one of: ", Join(model_names()));
  }

  const std::vector<Member>& files = model->files;
  const Member library =
      model->bare_library ? *model->bare_library : PickLibrary(model->name, files);
  const auto companion = [&](std::string_view suffix) {
    return FindNamed(files, Concat(Stem(library.name()), suffix));
  };
  const std::optional<Member> metadata = companion(kMetadataSuffix);
  const auto files_in = [&](std::string_view folder) {
    return is_folder_ ? FindExtraFilesOnDisk(library.name(), folder)
                      : FindExtraFiles(entries_, library.name(), folder);
  };
  const auto config = std::ranges::find(files, kWeightsConfig, &Member::file_name);
  const bool has_config = config != files.end();
  std::vector<Member> kernel_binaries;
  std::ranges::copy_if(files, std::back_inserter(kernel_binaries), IsKernelBinary, &Member::name);
  return {.name = model->name,
          .library = library,
          .source = companion(kSourceSuffix),
          .kernel_source = PickOne(model->name, files, kKernelSuffix),
          .nodes = companion(kNodesSuffix),
          .contract = companion(kContractSuffix),
          .weights_blob = companion(kBlobSuffix),
          .weights_config = has_config ? std::optional(*config) : std::nullopt,
          .weight_files = has_config ? files_in(kWeightsFolder) : ExtraFiles(),
          .kernel_binaries = std::move(kernel_binaries),
          .metadata = metadata ? ReadMetadata(*metadata) : ModelMetadata(),
          .extra_files = files_in(kExtraFolder)};
}

void Package::Verify() const {
  for (const Member& entry : entries_) {
    try {
      entry.Verify();
    } catch (const Error& error) {
      // An entry that cannot be read is not damaged. It fails the model that uses it.
      if (error.code() != ErrorCode::kUnsupported) throw;
    }
  }
}

}  // namespace aoti::formats
