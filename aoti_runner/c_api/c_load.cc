// <aoti/c/package.h>, and the loads of <aoti/c/model.h>.

#include <aoti/c/model.h>
#include <aoti/c/package.h>

#include <memory>
#include <string>
#include <vector>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/handles.h"
#include "base/function_ref.h"

// NOLINTBEGIN(bugprone-unhandled-exception-at-new): CatchErrors handles it.
namespace aoti::runner {
namespace {

using formats::CompiledModel;
using formats::Package;

constexpr std::string_view kFromMemory = "model from memory";

std::vector<CompiledModel> Read(const Package& package, const LoadSettings& settings, bool whole) {
  if (whole) return ReadModels(package, settings);
  std::vector<CompiledModel> one;
  one.push_back(ReadModel(package, settings));
  return one;
}

std::shared_ptr<LoadedPackage> Load(std::string_view label, FunctionRef<Package()> open,
                                    const AotiLoadOptions* options, bool whole) {
  LoadSettings settings = ReadOptions(options);
  if (settings.label.empty()) {
    settings.label = Concat(label, settings.model_name ? ":" + *settings.model_name : "");
  }
  CountedLoad load(settings.observe.clock);
  const std::vector<CompiledModel> compiled =
      timing::Timed(timing::Phase::kRead, [&] { return Read(open(), settings, whole); });
  auto package = std::make_shared<LoadedPackage>(compiled, settings);
  for (const std::unique_ptr<Model>& model : package->models()) load.Succeed(model->meter());
  return package;
}

// A load that has taken lent weights must not fail. `new` allocates, and the label is copied,
// before it.
AotiError* LoadModel(std::string_view label, FunctionRef<Package()> open,
                     const AotiLoadOptions* options, AotiModel** model) noexcept {
  return CatchErrors(label, [&] {
    *Required(model, "model") = nullptr;
    std::shared_ptr<LoadedPackage> package;
    *model = new AotiModel{std::string(label), package = Load(label, open, options, false),
                           *package->models().front()};
  });
}

AotiError* LoadPackage(std::string_view label, FunctionRef<Package()> open,
                       const AotiLoadOptions* options, AotiPackage** package) noexcept {
  return CatchErrors(label, [&] {
    *Required(package, "package") = nullptr;
    *package = new AotiPackage{std::string(label), Load(label, open, options, true)};
  });
}

auto FromPath(const char* path) {
  return [path] { return Package::Open(Required(path, "path")); };
}

auto FromMemory(const void* bytes, size_t size) {
  return [bytes, size] {
    if (size > 0) Required(bytes, "bytes");
    return Package::FromMemory({static_cast<const std::byte*>(bytes), size});
  };
}

}  // namespace
}  // namespace aoti::runner

namespace runner = aoti::runner;

AotiError* aoti_model_load(const char* path, const AotiLoadOptions* options, AotiModel** model) {
  return runner::LoadModel(runner::TextOrEmpty(path), runner::FromPath(path), options, model);
}

AotiError* aoti_model_load_from_memory(const void* bytes, size_t size,
                                       const AotiLoadOptions* options, AotiModel** model) {
  return runner::LoadModel(runner::kFromMemory, runner::FromMemory(bytes, size), options, model);
}

AotiError* aoti_package_load(const char* path, const AotiLoadOptions* options,
                             AotiPackage** package) {
  return runner::LoadPackage(runner::TextOrEmpty(path), runner::FromPath(path), options, package);
}

AotiError* aoti_package_load_from_memory(const void* bytes, size_t size,
                                         const AotiLoadOptions* options, AotiPackage** package) {
  return runner::LoadPackage(runner::kFromMemory, runner::FromMemory(bytes, size), options,
                             package);
}

void aoti_package_release(AotiPackage* package) { delete package; }

const char* aoti_package_model_name(const AotiPackage* package, size_t index) {
  if (package == nullptr || index >= package->loaded->models().size()) return nullptr;
  return package->loaded->models()[index]->name().c_str();
}

AotiError* aoti_package_model(const AotiPackage* package, const char* name, AotiModel** model) {
  return runner::CatchErrors(runner::LabelOf(package), [&] {
    *runner::Required(model, "model") = nullptr;
    runner::Model& found =
        runner::Required(package, "package")->loaded->Find(runner::Required(name, "name"));
    const bool is_alone = package->loaded->models().size() == 1;
    *model = new AotiModel{is_alone ? package->label : aoti::Concat(package->label, ':', name),
                           package->loaded, found};
  });
}
// NOLINTEND(bugprone-unhandled-exception-at-new)
