/// @file
/// Supplies a model's custom ops: RAII over <aoti/c/ops.h>, which gives the contracts.
///
///     aoti::Ops ops;
///     ops.LoadLibrary("libmy_ops.so");
///     ops.Def("demo::log", [&](aoti::TensorView x) { ... });
///     aoti::LoadOptions options;
///     options.ops = ops.get();
///     aoti::Model model("model.pt2", options);
#pragma once

#include <aoti/c/ops.h>
#include <aoti/model.h>
#include <aoti/op.h>

#include <memory>
#include <string>

namespace aoti {

/// A set of custom ops. Loads may share it across threads, but not while it is being changed. A
/// model keeps the ops that it was loaded with, so the set may be destroyed first.
class Ops final : public OpDefiner {
 public:
  Ops() {
    AotiOps* ops = nullptr;
    ThrowIfError(aoti_ops_create(&ops));
    ops_.reset(ops);
  }

  /// Runs what the runtime lacks in the libtorch in `folder`; see aoti_ops_use_libtorch.
  void UseLibtorch(const std::string& folder) {
    ThrowIfError(aoti_ops_use_libtorch(ops_.get(), folder.c_str()));
  }

  /// Adds the ops of the library at `path`; see aoti_ops_load_library.
  void LoadLibrary(const std::string& path) {
    ThrowIfError(aoti_ops_load_library(ops_.get(), path.c_str()));
  }

  void Define(const AotiOpDefinition& definition) override {
    ThrowIfError(aoti_ops_define(ops_.get(), &definition));
  }

  /// The C handle, which this object still owns.
  AotiOps* get() const noexcept { return ops_.get(); }

 private:
  struct Release {
    void operator()(AotiOps* ops) const noexcept { aoti_ops_release(ops); }
  };

  std::unique_ptr<AotiOps, Release> ops_;
};

/// The source of a plugin skeleton for a model's missing ops; see aoti_ops_write_stubs.
inline std::string OpStubs(const std::string& path, const LoadOptions& options = {}) {
  const AotiLoadOptions c_options = detail::ToC(options);
  char* source = nullptr;
  ThrowIfError(aoti_ops_write_stubs(path.c_str(), &c_options, &source));
  return detail::TakeString(source);
}

}  // namespace aoti
