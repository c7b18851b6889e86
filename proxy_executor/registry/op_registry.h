#pragma once

#include <aoti/c/plugin.h>
#include <aoti/op.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/op_schema.h"

namespace aoti::proxy {

namespace stable {
struct LinkedLibrary;
}

// How many results an op may have; a list counts as one.
inline constexpr size_t kMaxResults = 64;

// An op, however it was supplied. Immutable.
struct Op {
  bool RunsOn(DeviceType type) const {
    return (devices & (type == DeviceType::kCuda ? AOTI_OP_ON_CUDA : AOTI_OP_ON_CPU)) != 0;
  }

  std::string name;  // "demo::scale", "aten::median.dim"
  schemas::OpSchema schema;
  AotiOpFunction function = nullptr;
  std::shared_ptr<void> state;
  uint64_t devices = AOTI_OP_ON_CPU;
  bool needs_numerics = false;  // Whether it is built in, and calls libaoti_numerics.so.
};

// A libtorch that the user has named, which supplies what nothing else does. It lasts as long as
// the process, and is thread-safe.
class Bridge {
 public:
  // Null if libtorch has no such op, or if it cannot be called from here.
  virtual const Op* FindOp(std::string_view name) = 0;
  // Why an op that libtorch has cannot be called; empty if it has none.
  virtual std::string WhyMissing(std::string_view name) = 0;
  // A function for a model to import in place of libtorch's C function for an operator, or null.
  virtual void* FindFunction(std::string_view name) = 0;
  // Loads a library that uses libtorch's C++ API, whose ops libtorch then has.
  virtual void LoadLibrary(const std::string& path) = 0;

 protected:
  ~Bridge() = default;
};

// Validates a definition and takes its state, even if it throws.
Op MakeOp(const AotiOpDefinition& definition);

// What stable-ABI libraries have registered under one name. The schema and the
// kernel may come from different libraries, in either order.
struct StableOpParts {
  struct Choice {
    void (*kernel)(uint64_t* stack, uint64_t num_arguments, uint64_t num_results) = nullptr;
    int priority = 0;  // Of the kernel's dispatch key.
  };

  std::string schema;
  Choice cpu;
  Choice cuda;
  std::string absent_library;  // One that a CUDA kernel needs, which was therefore left out.
  std::string problem;         // Why they make no op; empty if they do.
};

// A set of ops. Copies are cheap, independent, and keep the ops alive.
class OpRegistry final : public OpDefiner {
 public:
  // Throws kInvalidArgument if the name is taken for one of its devices, other than by a built-in
  // op.
  void Add(Op op);
  void Define(const AotiOpDefinition& definition) override { Add(MakeOp(definition)); }
  // For making BuiltinOps(), which Add consults. Does nothing if the name is taken.
  void AddBuiltin(Op op);
  void Remove(const std::string& name);

  // The op of this set, or else the built-in one, or else the bridge's, or else null. One that is
  // only for CUDA leaves the CPU to a built-in op of the same types.
  const Op* Find(std::string_view name) const;

  void SetBridge(Bridge* bridge) { bridge_ = bridge; }
  // Null unless the user has asked for one.
  Bridge* bridge() const { return bridge_; }

  // The ops of this set alone, by name.
  const auto& ops() const { return ops_; }

  // C functions that models import directly (custom_ops_to_c_shims).
  void AddShimFunction(std::string name, void* address);
  // Null unless a library of this set defines it, or the runtime lacks it and the bridge has it.
  void* FindShimFunction(std::string_view name) const;
  const auto& shim_functions() const { return shim_functions_; }

  // The libraries whose ops are here, by canonical path.
  void AddLibrary(std::string path) { libraries_.push_back(std::move(path)); }
  const std::vector<std::string>& libraries() const { return libraries_; }
  // The file names and SONAMEs under which a model may need them.
  void AddLibraryName(std::string name) { library_names_.push_back(std::move(name)); }
  const std::vector<std::string>& library_names() const { return library_names_; }

  StableOpParts& StableParts(const std::string& name) { return stable_parts_[name]; }
  // Why an op that a library mentions is not in the set; empty if none mentions it.
  std::string WhyMissing(std::string_view name) const;
  // The library for lack of which an op has no CUDA kernel, or else nothing.
  std::string_view AbsentCudaLibrary(std::string_view name) const {
    const auto found = stable_parts_.find(name);
    return found != stable_parts_.end() ? found->second.absent_library : std::string_view();
  }

  // The libraries of this set that were linked against PyTorch. They last as long as the process.
  void AddLinkedLibrary(const stable::LinkedLibrary* library) { linked_libraries_.insert(library); }
  const auto& linked_libraries() const { return linked_libraries_; }

 private:
  using OpMap = std::map<std::string, std::shared_ptr<const Op>, std::less<>>;

  Bridge* bridge_ = nullptr;
  OpMap ops_;
  OpMap extended_builtins_;
  std::map<std::string, void*, std::less<>> shim_functions_;
  std::vector<std::string> libraries_;
  std::vector<std::string> library_names_;
  std::set<const stable::LinkedLibrary*> linked_libraries_;
  std::map<std::string, StableOpParts, std::less<>> stable_parts_;
};

// The "aten::" ops that come with the runtime. Made on first use.
const OpRegistry& BuiltinOps();

}  // namespace aoti::proxy
