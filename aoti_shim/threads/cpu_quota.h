// The share of the CPUs that a container's control group allows.
#pragma once

#include <filesystem>

namespace aoti::shim {

// In whole CPUs, rounded up, or 0 for no limit. It is the least quota of the process's group and
// those above it, in either version of cgroups. `root` holds proc/ and sys/.
int ReadCpuQuota(const std::filesystem::path& root);

// This process's, as it was on the first call.
int CpuQuota();

}  // namespace aoti::shim
