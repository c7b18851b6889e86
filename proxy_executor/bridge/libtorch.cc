#include "proxy_executor/bridge/libtorch.h"

#include <dlfcn.h>
#include <omp.h>

#include <array>

#include "base/fail.h"

namespace aoti::proxy::bridge {
namespace {

// The version of the stable ABI that we speak: the first that reports errors without printing them.
constexpr uint64_t kAbiVersion = uint64_t{2} << 56 | uint64_t{13} << 48;

void* Open(const std::string& path) {
  constexpr int kFlags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  if (void* loaded = dlopen("libtorch_cpu.so", kFlags | RTLD_NOLOAD)) {
    if (loaded == dlopen(path.c_str(), kFlags | RTLD_NOLOAD)) return loaded;
    Fail(ErrorCode::kInvalidArgument, "this process has another libtorch, and can hold only one");
  }
  void* handle = dlopen(path.c_str(), kFlags);
  if (handle == nullptr) Fail(ErrorCode::kUnsupported, dlerror());
  return handle;
}

}  // namespace

// A std::optional<c10::OperatorHandle>, which is returned through memory.
struct Libtorch::OperatorHandle {
  const void* entry;
  const void* position;
  bool exists;
  std::array<uint64_t, 8> room_to_grow;
};

OpName::OpName(std::string_view whole) : name(whole.substr(0, whole.find('.'))) {
  if (name.size() < whole.size()) overload = whole.substr(name.size() + 1);
}

Libtorch::Libtorch(const std::string& path) : handle_(Open(path)) {}

void* Libtorch::Find(const std::string& symbol) const { return dlsym(handle_, symbol.c_str()); }

Libtorch::Symbol Libtorch::Need(const char* symbol) const {
  if (void* address = Find(symbol)) return {address};
  Fail(ErrorCode::kUnsupported, "its libtorch has no ", symbol,
       "; use that of PyTorch 2.13 or newer");
}

void Libtorch::Check(int32_t status) const {
  if (status != 0) Fail(ErrorCode::kModelFailed, "in libtorch: ", last_error_());
}

void Libtorch::Run(FunctionRef<int32_t()> call) const {
  // On each thread, libtorch sets OpenMP's count to one of its own when it first needs that.
  const int threads = omp_get_max_threads();
  uint32_t theirs = 0;
  get_num_threads_(&theirs);
  omp_set_num_threads(threads);
  Check(call());
}

void Libtorch::Dispatch(const OpName& op, Value* stack) const {
  Run([&] { return dispatch_(op.name.c_str(), op.overload.c_str(), stack, kAbiVersion); });
}

std::optional<std::string> Libtorch::SchemaOf(const OpName& op) const {
  constexpr std::string_view kLabel = "\nschema: ";
  const OperatorHandle found = find_schema_(dispatcher_(), op);
  if (!found.exists) return std::nullopt;
  const std::string description = describe_(found.entry);
  const size_t label = description.find(kLabel);
  if (label == std::string::npos) return std::nullopt;
  const size_t start = label + kLabel.size();
  return description.substr(start, description.find('\n', start) - start);
}

}  // namespace aoti::proxy::bridge
