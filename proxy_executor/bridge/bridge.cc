#include "proxy_executor/bridge/bridge.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/link/torch_imports.h"
#include "base/byte_source.h"
#include "base/fail.h"
#include "formats/elf/elf.h"
#include "proxy_executor/bridge/dispatched_op.h"
#include "proxy_executor/bridge/forwarded_function.h"
#include "proxy_executor/bridge/libtorch.h"
#include "proxy_executor/bridge/trial_load.h"

namespace aoti::proxy::bridge {
namespace {

namespace fs = std::filesystem;

void* OpenForGood(const fs::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) Fail(ErrorCode::kUnsupported, dlerror());
  return handle;
}

class LibtorchBridge final : public Bridge {
 public:
  explicit LibtorchBridge(fs::path file) : file_(std::move(file)), torch_(file_) {}

  const fs::path& file() const { return file_; }

  const Op* FindOp(std::string_view name) override {
    std::string ignored;
    return Find(name, ignored);
  }

  std::string WhyMissing(std::string_view name) override {
    std::string reason;
    Find(name, reason);
    return reason;
  }

  void* FindFunction(std::string_view name) override {
    constexpr std::string_view kPrefix = "aoti_torch_cpu_";
    if (!name.starts_with(kPrefix) || shim::FindShimSymbol(name) != nullptr) return nullptr;
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = functions_.emplace(name, nullptr);
    void* const function = is_new ? torch_.Find(entry->first) : nullptr;
    // An underscore stands for the dot before the overload, if there is one.
    const std::string joined = Concat("aten::", name.substr(kPrefix.size()));
    for (size_t dot = joined.size(); function != nullptr && dot != std::string::npos;
         dot = joined.rfind('_', dot - 1)) {
      std::string op = joined;
      if (dot < op.size()) op[dot] = '.';
      if (const std::optional<std::string> schema = torch_.SchemaOf(OpName(op))) {
        return entry->second =
                   ForwardFunction(torch_, function, op, schemas::ParseOpSchema(*schema));
      }
    }
    return entry->second;
  }

  void LoadLibrary(const std::string& path) override {
    const formats::Member file(path, OpenFile(path));
    std::string bytes = file.ReadAll();
    const std::scoped_lock lock(mutex_);
    // A copy would define its ops again, which libtorch refuses.
    const std::pair fingerprint(bytes.size(), std::hash<std::string>()(bytes));
    if (std::ranges::count(libraries_, fingerprint) > 0) return;
    for (const formats::ElfFile elf(file);
         const std::string_view needed : elf.DynamicStrings(DT_NEEDED)) {
      const fs::path part = file_.parent_path() / needed;
      if (shim::IsTorchLibrary(needed) && fs::exists(part)) OpenForGood(part);
    }
    CheckLoads(path);
    void* const adapter = dlsym(OpenForGood(path), kAdapterEntry);
    libraries_.push_back(fingerprint);
    if (adapter != nullptr) adapter_ = reinterpret_cast<Adapter>(adapter);
  }

 private:
  const Op* Find(std::string_view name, std::string& reason) {
    const std::scoped_lock lock(mutex_);
    const std::pair key(std::string(name), adapter_ != nullptr);
    if (const auto found = ops_.find(key); found != ops_.end()) return &found->second;
    const std::optional<std::string> schema = torch_.SchemaOf(OpName(name));
    try {
      if (schema)
        return &ops_.emplace(key, MakeDispatchedOp(torch_, adapter_, name, *schema)).first->second;
    } catch (const Error& error) {
      reason = Concat("libtorch has it, but ", error.what());
    }
    return nullptr;
  }

  fs::path file_;
  Libtorch torch_;
  std::mutex mutex_;
  Adapter adapter_ = nullptr;
  std::map<std::pair<std::string, bool>, Op> ops_;  // By name, and by whether there was an adapter.
  std::map<std::string, void*> functions_;
  std::vector<std::pair<size_t, size_t>> libraries_;
};

fs::path FindLibtorch(const fs::path& folder) {
  for (const fs::path& parent : {folder, folder / "lib"}) {
    const fs::path file = parent / "libtorch_cpu.so";
    if (!folder.empty() && fs::exists(file)) return fs::canonical(file);
  }
  Fail(ErrorCode::kNotFound,
       "there is no libtorch_cpu.so in it or in its lib; name an unpacked libtorch, or the folder "
       "of Python's torch package");
}

}  // namespace

Bridge& OpenBridge(const std::string& folder) {
  static std::mutex mutex;
  static LibtorchBridge* bridge = nullptr;
  const fs::path file = FindLibtorch(folder);
  const std::scoped_lock lock(mutex);
  if (bridge == nullptr) bridge = new LibtorchBridge(file);
  if (!fs::equivalent(bridge->file(), file)) {
    Fail(ErrorCode::kInvalidArgument, "this process already uses ", bridge->file().string(),
         ", and can hold only one libtorch");
  }
  return *bridge;
}

}  // namespace aoti::proxy::bridge
