// Generation with published weights.
#include "tests/sessions/generation.h"
#include "tests/support/process.h"

namespace aoti::testing {
namespace {

TEST(PretrainedGenerationTest, AHundredSessionsTakeLittleMoreThanTheWeights) {
  constexpr double kWeightBytes = 134'515'008 * sizeof(float);
  const int64_t before = StatusBytes("VmRSS:");
  const Package package(FixturePath("pretrained_smollm2"));
  std::vector<Generation> all;
  all.reserve(100);
  int64_t state_bytes = 0;
  while (all.size() < 100) {
    Generation& each = all.emplace_back(package, "pretrained_smollm2", 0);
    each.Step();
    each.Step();
    state_bytes +=
        int64_t{30} * 2 * 3 * 48 * 64 * sizeof(float);  // It has filled fewer than 48 rows.
  }
  EXPECT_LT(StatusBytes("VmRSS:") - before - state_bytes, 1.2 * kWeightBytes);
}

TEST(PretrainedGenerationTest, SmolLm2) { ExpectEagersTokens("pretrained_smollm2"); }

TEST(PretrainedGenerationTest, T5) { ExpectEagersTokens("pretrained_t5"); }

TEST(PretrainedGenerationTest, Whisper) { ExpectEagersTokens("pretrained_whisper"); }

}  // namespace
}  // namespace aoti::testing
