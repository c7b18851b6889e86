#include "tests/sessions/generation.h"

#include "examples/chat/conversation.h"

namespace aoti::testing {
namespace {

TEST(ConcurrentGenerationTest, Llama) { ExpectEagersTokens("generative_llama"); }

TEST(ConcurrentGenerationTest, T5) { ExpectEagersTokens("generative_t5"); }

TEST(ConcurrentGenerationTest, Whisper) { ExpectEagersTokens("generative_whisper"); }

TEST(ChatExampleTest, GivesEagersTokensAgainAfterAReset) {
  const Case call = LoadCase("generative_llama", "0");
  const std::vector<int64_t> expected = TokensOf(call.outputs[0]);
  // At such a temperature, sampling all but always takes the likeliest token.
  for (const float temperature : {0.0F, 1e-6F}) {
    Conversation conversation(Package(FixturePath("generative_llama")), temperature);
    for (int round = 0; round < 2; ++round) {
      std::vector<int64_t> tokens = {conversation.Continue(TokensOf(call.inputs[0]))};
      while (tokens.size() < expected.size())
        tokens.push_back(conversation.Continue({tokens.back()}));
      EXPECT_EQ(tokens, expected);
      conversation.Reset();
    }
  }
}

}  // namespace
}  // namespace aoti::testing
