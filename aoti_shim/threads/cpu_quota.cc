#include "aoti_shim/threads/cpu_quota.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <string>

namespace aoti::shim {
namespace {

namespace fs = std::filesystem;

// No limit is "max" in version 2, and -1 in version 1.
int QuotaOfGroup(const fs::path& group, bool is_version_2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (is_version_2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return INT_MAX;
  return static_cast<int>(std::min<int64_t>(((quota - 1) / period) + 1, INT_MAX));
}

}  // namespace

int ReadCpuQuota(const fs::path& root) {
  int least = INT_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  // A line is "0::/a/b" in version 2, and "4:cpu,cpuacct:/a/b" in version 1.
  while (getline(groups, number, ':') && getline(groups, controllers, ':') &&
         getline(groups, path)) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // A container may see its own group as the top one, under a path that is the host's.
    fs::path group = root / "sys/fs/cgroup" / (is_version_2 ? "" : "cpu");
    least = std::min(least, QuotaOfGroup(group, is_version_2));
    for (const fs::path& part : fs::path(path).relative_path()) {
      least = std::min(least, QuotaOfGroup(group /= part, is_version_2));
    }
  }
  return least == INT_MAX ? 0 : least;
}

int CpuQuota() {
  static const int quota = ReadCpuQuota("/");
  return quota;
}

}  // namespace aoti::shim
