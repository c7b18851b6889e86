/// @file
/// Loads all the models of a package: RAII over <aoti/c/package.h>, which gives the contracts.
/// Failures throw aoti::Error.
///
///     const aoti::Package package("chat.pt2");
///     const std::vector<aoti::Tensor> states = package["encode"].Run({tokens});
#pragma once

#include <aoti/c/package.h>
#include <aoti/error.h>
#include <aoti/model.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aoti {

/// Models that hold one copy of each weight, and share their state. Copies of this object refer to
/// the same models. Any number of threads may use it at once.
class Package {
 public:
  /// Loads every model of a package, which executes their code.
  ///
  /// @param path A .pt2 package, or a folder that holds an unpacked one.
  /// @param options For each of the models. They are read during the call, and not kept.
  explicit Package(const std::string& path, const LoadOptions& options = {})
      : Package(detail::Load<AotiPackage>(options, aoti_package_load, path.c_str())) {}

  /// Loads a package from memory.
  ///
  /// @param bytes A .pt2 package. No pointer to them is kept.
  /// @param size Their number.
  /// @param options For each of the models. They are read during the call, and not kept.
  static Package FromMemory(const void* bytes, size_t size, const LoadOptions& options = {}) {
    return Package(detail::Load<AotiPackage>(options, aoti_package_load_from_memory, bytes, size));
  }

  /// The names of its models, sorted.
  std::vector<std::string> model_names() const {
    std::vector<std::string> names;
    for (const auto& model : contents().models) names.push_back(model.first);
    return names;
  }

  /// The model called `name`, which lasts as long as the package. With <aoti/weights.h>, any of
  /// them reaches the weights of all.
  const Model& operator[](std::string_view name) const {
    const auto found = contents().models.find(name);
    if (found != contents().models.end()) return found->second;
    std::string names;
    for (const std::string& each : model_names()) names += (names.empty() ? "" : ", ") + each;
    throw Error(ErrorCode::kNotFound,
                "there is no model called \"" + std::string(name) + "\"; choose one of: " + names);
  }

  /// What went wrong at load but left the models usable.
  std::vector<std::string> warnings() const { return any().warnings(); }

  /// The names of its extra files, sorted.
  std::vector<std::string> file_names() const { return any().file_names(); }

  /// The bytes of the extra file `name`, which last as long as the package.
  std::string_view File(const std::string& name) const { return any().File(name); }

  /// The C handle, which this object still owns.
  AotiPackage* get() const noexcept { return contents_ ? contents_->handle.get() : nullptr; }

 private:
  struct Contents {
    std::unique_ptr<AotiPackage, void (*)(AotiPackage*)> handle;
    std::map<std::string, Model, std::less<>> models;
  };

  explicit Package(AotiPackage* handle) {
    Contents contents{{handle, aoti_package_release}, {}};
    while (const char* name = aoti_package_model_name(handle, contents.models.size())) {
      AotiModel* model = nullptr;
      ThrowIfError(aoti_package_model(handle, name, &model));
      contents.models.emplace(name, Model(model));
    }
    contents_ = std::make_shared<const Contents>(std::move(contents));
  }

  const Contents& contents() const {
    if (!contents_) throw Error(ErrorCode::kInvalidArgument, "the package was moved from");
    return *contents_;
  }
  const Model& any() const { return contents().models.begin()->second; }

  std::shared_ptr<const Contents> contents_;
};

}  // namespace aoti
