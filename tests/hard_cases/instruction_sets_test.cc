// A model for a processor that this one is not.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "abi_check/x86/x86_code.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

// Only the newest package records its instruction set, and no bare library does.
TEST(InstructionSetTest, AnAvx512ModelRunsOrIsRefusedInEveryForm) {
  for (const char* version : {"2.6.0", "2.16.0"}) {
    const TempDir folder;
    const std::string package = FixturePath("avx512", "model.pt2", version);
    const Case call = LoadCase("avx512", "default", version);
    for (const std::string& path : {package, ExtractLibrary(package, folder)}) {
      if (__builtin_cpu_supports("avx512vl")) {
        EXPECT_TRUE(
            MatchesEager(Model(path, {.fallback_checks = false}).Run(call.inputs), call.outputs))
            << path;
      } else {
        EXPECT_TRUE(Mentions(ErrorOf([&] { Model{path}; }), {"CPU lacks", "AVX512"})) << path;
      }
    }
  }
}

TEST(InstructionSetTest, OnlyWholeInstructionsCount) {
  const auto has_avx512 = [](const std::vector<uint8_t>& code) {
    return check::HasAvx512Instruction(code);
  };
  // vmovups zmm0, [rdi]; ret
  EXPECT_TRUE(has_avx512({0x62, 0xF1, 0x7C, 0x48, 0x10, 0x07, 0xC3}));
  // The same bytes as the operand of movabs, and then before an instruction that is cut off.
  EXPECT_FALSE(has_avx512({0x48, 0xB8, 0x62, 0xF1, 0x7C, 0x48, 0x10, 0x07, 0xC3, 0x00}));
  EXPECT_FALSE(has_avx512({0x62, 0xF1, 0x7C, 0x48, 0x10, 0x07, 0xE8, 0x00}));
}

}  // namespace
}  // namespace aoti::testing
