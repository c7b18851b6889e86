// The functions behind torch/csrc/stable/cpu.h.

#include <unistd.h>

#include <fstream>
#include <set>
#include <string>
#include <string_view>

#include "aoti_shim/adapter/adapter.h"
#include "base/fail.h"
#include "proxy_executor/stable/cpu_capabilities.h"

namespace aoti::proxy::stable {
namespace {

// How many groups the CPUs form, by a file of their topology that lists each one's group.
int64_t CountGroups(int64_t cpus, std::string_view file) {
  std::set<std::string> groups;
  for (int64_t cpu = 0; cpu < cpus; ++cpu) {
    std::string members;
    std::ifstream(Concat("/sys/devices/system/cpu/cpu", cpu, "/topology/", file)) >> members;
    groups.insert(members);
  }
  return std::ssize(groups);
}

CpuCapabilities DescribeMachine() {
  CpuCapabilities found = DescribeProcessor();
  const int64_t cpus = sysconf(_SC_NPROCESSORS_ONLN);
  found.emplace("num_logical_cores", cpus);
  found.emplace("num_physical_cores", CountGroups(cpus, "thread_siblings_list"));
  found.emplace("num_sockets", CountGroups(cpus, "core_siblings_list"));
  found.emplace("l1d_cache_size", sysconf(_SC_LEVEL1_DCACHE_SIZE));
  found.emplace("l2_cache_size", sysconf(_SC_LEVEL2_CACHE_SIZE));
  return found;
}

const CpuCapabilities& Capabilities() {
  // Never destroyed, as libraries keep its strings.
  static const auto* const capabilities = new CpuCapabilities(DescribeMachine());
  return *capabilities;
}

// Gives the value to `take`, unless there is no such key.
template <typename T, typename Take>
AOTITorchError Read(const char* key, bool* exists, const Take& take) {
  return shim::Guard("get_cpu_capability", [&] {
    const auto found = Capabilities().find(shim::Decode(key));
    *exists = found != Capabilities().end();
    if (!*exists) return;
    const T* value = std::get_if<T>(&found->second);
    if (value == nullptr) Fail(ErrorCode::kInvalidArgument, key, " is of another type");
    take(*value);
  });
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_cpu_capability_bool, const char* key, bool* out,
                   bool* exists) {
  return Read<bool>(key, exists, [&](bool value) { *out = value; });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_cpu_capability_int, const char* key, int64_t* out,
                   bool* exists) {
  return Read<int64_t>(key, exists, [&](int64_t value) { *out = value; });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_get_cpu_capability_string, const char* key,
                   const char** out, bool* exists) {
  return Read<std::string>(key, exists, [&](const std::string& value) { *out = value.c_str(); });
}

}  // namespace aoti::proxy::stable
