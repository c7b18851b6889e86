#include "aoti_shim/threads/cpu_quota.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "aoti_shim/threads/parallel.h"

namespace aoti::shim {
namespace {

namespace fs = std::filesystem;

// `files` are below /sys/fs/cgroup.
int QuotaWith(const std::string& groups, const std::map<std::string, std::string>& files) {
  const fs::path root = fs::path(::testing::TempDir()) / "cpu_quota";
  fs::remove_all(root);
  const auto write = [&](const fs::path& path, const std::string& text) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto& [path, text] : files) write("sys/fs/cgroup/" + path, text);
  return ReadCpuQuota(root);
}

TEST(CpuQuotaTest, ReadsVersion2) {
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "200000 100000"}}), 2);
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "150000 100000"}}), 2);
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "10000 100000"}}), 1);
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "max 100000"}}), 0);
}

TEST(CpuQuotaTest, TakesTheLeastOfNestedGroups) {
  EXPECT_EQ(QuotaWith("0::/pod/app/task", {{"pod/cpu.max", "800000 100000"},
                                           {"pod/app/cpu.max", "300000 100000"},
                                           {"pod/app/task/cpu.max", "max 100000"},
                                           {"other/cpu.max", "100000 100000"}}),
            3);
}

TEST(CpuQuotaTest, ReadsVersion1WhereThePathIsTheHosts) {
  const std::string groups = "5:cpuset:/docker/abc\n4:cpu,cpuacct:/docker/abc\n0::/docker/abc";
  const auto with = [&](const char* quota) {
    return QuotaWith(groups,
                     {{"cpu/cpu.cfs_quota_us", quota}, {"cpu/cpu.cfs_period_us", "100000"}});
  };
  EXPECT_EQ(with("400000"), 4);
  EXPECT_EQ(with("-1"), 0);
}

TEST(CpuQuotaTest, LowersOnlyTheDefaultThreadCount) {
  EXPECT_EQ(WithinQuota(64, 64, 2), 2);
  EXPECT_EQ(WithinQuota(8, 64, 2), 8);
  EXPECT_EQ(WithinQuota(4, 4, 16), 4);
  EXPECT_EQ(WithinQuota(64, 64, 0), 64);
}

TEST(CpuQuotaTest, MissingOrDamagedFilesSetNoLimit) {
  EXPECT_EQ(QuotaWith("", {}), 0);
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "200000 0"}}), 0);
}

}  // namespace
}  // namespace aoti::shim
