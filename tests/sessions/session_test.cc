#include <aoti/weights.h>

#include <set>
#include <thread>

#include "formats/tensors/file.h"
#include "formats/tensors/tensor_file.h"
#include "tests/sessions/generation.h"
#include "tests/sessions/notebook.h"
#include "tests/support/torch_versions.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

class SessionTest : public ::testing::Test {
 protected:
  std::vector<int64_t> Sample(Session& session) const {
    return TokensOf(session.Run(package_["sample"], sample_.inputs)[0]);
  }

  std::string ErrorOfRestoring(const std::string& bytes) const {
    return ErrorOf([&] { Session(package_, {.state_path = folder_.Write("edited", bytes)}); });
  }

  const Package package_{Notebook()};
  const Case sample_ = LoadCase("notebook", "sample");
  Session session_{package_};
  const TempDir folder_;
  const std::string path_ = folder_.Path("state.safetensors");
};

TEST_F(SessionTest, ResetsAndForks) {
  EXPECT_TRUE(Follows(package_, &session_, {"write1"}));
  Session fork = session_.Fork();
  EXPECT_TRUE(Follows(package_, &fork, {"write2", "read2"}));
  EXPECT_TRUE(Follows(package_, &session_, {"read1"}));
  session_.Reset();
  EXPECT_TRUE(Follows(package_, &session_, {"read0", "write1", "read1"}));
  EXPECT_TRUE(Follows(package_, &fork, {"read2"}));
}

TEST_F(SessionTest, SavesItsBuffersByNameForAnotherLoad) {
  EXPECT_TRUE(Follows(package_, &session_, {"write1"}));
  session_.Save(path_);
  std::set<std::string> names;
  for (const io::NamedTensor& each : io::ReadTensorFile(path_)) names.insert(each.name);
  EXPECT_EQ(names, (std::set<std::string>{"m.count", "m.mixer", "m.rows"}));
  const Package other(Notebook());
  Session restored(other, {.state_path = path_});
  EXPECT_TRUE(Follows(other, &restored, {"read1", "write2", "read2"}));
  restored.Reset();
  EXPECT_TRUE(Follows(other, &restored, {"read0"}));
}

TEST_F(SessionTest, RefusesTheStateOfOtherModelsOrWeights) {
  session_.Save(path_);
  EXPECT_TRUE(Mentions(ErrorOf([&] { Session(Model(FixturePath("stateful")), {path_}); }),
                       {path_, "another model"}));
  const Tensor old = ReadWeight(package_["read"], "m.wide.weight");
  StateDict("notebook", "new").GiveTo(package_["read"]);
  EXPECT_TRUE(Mentions(ErrorOf([&] { Session(package_, {path_}); }), {"other weights"}));
  UpdateWeights(package_["read"], {{"m.wide.weight", old}});
  EXPECT_EQ(ErrorOf([&] { Session(package_, {path_}); }), "");
}

TEST_F(SessionTest, RefusesADamagedFile) {
  Session seeded(package_, {.seed = 1});
  Sample(seeded);
  seeded.Save(path_);
  const std::string whole = io::ReadFile(path_);
  for (size_t at = 0; at < whole.size(); at += at < 8000 ? 37 : 9973) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    EXPECT_NE(ErrorOfRestoring(flipped), "") << at;
    EXPECT_NE(ErrorOfRestoring(whole.substr(0, at)), "") << at;
  }
  EXPECT_TRUE(Mentions(ErrorOfRestoring(io::ReadFile(Notebook("new.safetensors"))),
                       {"expected the state that a session saved"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { seeded.Save(folder_.Path("no/state")); }), {"no/state"}));
}

TEST_F(SessionTest, ARefusedRunChangesNothing) {
  EXPECT_TRUE(Follows(package_, &session_, {"write1"}));
  EXPECT_NE(ErrorOf([&] { session_.Run(package_["write"], sample_.inputs); }), "");
  // This one starts and fails, but it writes no state.
  const int64_t unknown_token = 50;
  EXPECT_NE(ErrorOf([&] { session_.Run(package_["read"], {Tensor::Borrow(&unknown_token, {1})}); }),
            "");
  EXPECT_TRUE(Follows(package_, &session_, {"read1"}));
}

TEST_F(SessionTest, ARunThatStopsMidwayCallsForAReset) {
  Session other(package_);
  const int64_t past_the_rows = 16;
  const Tensor index = Tensor::Borrow(&past_the_rows, {1});
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { session_.Run(package_["write"], {index, index}); }), {"bounds"}));
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { return Follows(package_, &session_, {"read0"}); }), {"reset"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { session_.Fork(); }), {"reset"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { session_.Save(path_); }), {"reset"}));
  EXPECT_TRUE(Follows(package_, &other, {"read0"}));
  EXPECT_TRUE(Follows(package_, nullptr, {"read0"}));
  session_.Reset();
  EXPECT_TRUE(Follows(package_, &session_, {"read0", "write1"}));
}

TEST_F(SessionTest, AnUpdateOfStateIsWhereSessionsStart) {
  EXPECT_TRUE(Follows(package_, nullptr, {"write1"}));
  const Model& model = package_["read"];
  const std::vector<Tensor> state = ReadWeights(model, {"m.rows", "m.mixer", "m.count"});
  UpdateWeights(model, {{"m.rows", state[0]}, {"m.mixer", state[1]}, {"m.count", state[2]}});
  EXPECT_TRUE(Follows(package_, nullptr, {"write2"}));
  EXPECT_TRUE(Follows(package_, &session_, {"read0"}));
  Session later(package_);
  EXPECT_TRUE(Follows(package_, &later, {"read1"}));
  session_.Reset();
  EXPECT_TRUE(Follows(package_, &session_, {"read1"}));
}

TEST_F(SessionTest, DrawsEagersSamplesFromItsOwnSeed) {
  const std::vector<int64_t> eagers = TokensOf(sample_.outputs[0]);
  Session first(package_, {.seed = 7});
  Session second(package_, {.seed = 7});
  EXPECT_EQ(Sample(first), eagers);
  first.Save(path_);
  Session restored(package_, {.state_path = path_});
  Session fork = first.Fork();
  Session reseeded = first.Fork(7);
  const std::vector<int64_t> next = Sample(first);
  EXPECT_NE(next, eagers);
  EXPECT_EQ(Sample(second), eagers);
  EXPECT_EQ(Sample(fork), next);
  EXPECT_EQ(Sample(restored), next);
  EXPECT_EQ(Sample(reseeded), eagers);
  first.Reset();
  EXPECT_EQ(Sample(first), eagers);
}

TEST_F(SessionTest, ForksOfAnUnseededSessionPartWays) {
  Sample(session_);
  Session fork = session_.Fork();
  EXPECT_NE(Sample(fork), Sample(session_));
}

TEST_F(SessionTest, BelongsToOneLoad) {
  const Package other(Notebook());
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { return Follows(other, &session_, {"read0"}); }), {"another load"}));
}

TEST(ConcurrentSessionTest, CallsOnOneTakeTurnsBesideUpdates) {
  constexpr int kThreads = 4;
  constexpr int kRuns = 100;
  const Model model(FixturePath("tiny_state"), {.max_instances = kThreads});
  const Case call = LoadCase("tiny_state");
  Session shared(model);
  const auto steps_of = [&](Session& session) {
    return session.Run(model, call.inputs)[0].at<float>({0}) - call.inputs[0].at<float>({0});
  };
  const auto work = [&] {
    Session own(model);
    for (int run = 1; run <= kRuns; ++run) {
      steps_of(shared);
      EXPECT_NEAR(steps_of(own), run, 1e-3);
      if (run % 10 == 0) shared.Fork();
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  const float zero = 0;
  for (int i = 0; i < 5; ++i) UpdateWeights(model, {{"steps", Tensor::Borrow(&zero, {1})}});
  threads.clear();
  EXPECT_NEAR(steps_of(shared), kThreads * kRuns + 1, 1e-3);
}

TEST(SingleModelSessionTest, ABareLibraryWithStateHasNone) {
  const TempDir folder;
  const Model model(ExtractLibrary(FixturePath("stateful"), folder));
  EXPECT_TRUE(Mentions(ErrorOf([&] { Session{model}; }), {"no sessions", ".pt2"}));
  for (const char* name : {"default", "second"})
    EXPECT_TRUE(RunsAs(model, LoadCase("stateful", name)));
}

TEST(SingleModelSessionTest, NeedsTheValuesOfItsBuffers) {
  constexpr const char* kFixture = "absent_and_stateful";
  const Model model(FixturePath(kFixture));
  EXPECT_TRUE(Mentions(ErrorOf([&] { Session{model}; }), {"have not been given"}));
  StateDict(kFixture, "old").GiveTo(model);
  const Case call = LoadCase(kFixture);
  EXPECT_TRUE(RunsAs(model, call));
  EXPECT_TRUE(MatchesEager(Session(model).Run(model, call.inputs), call.outputs));
}

class EveryVersionSessionTest : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Versions, EveryVersionSessionTest, ::testing::ValuesIn(TorchVersions()),
                         VersionName);

TEST_P(EveryVersionSessionTest, StartsFromTheFirstStateWhateverHasRun) {
  const Model model(FixturePath("stateful_encoder", "model.pt2", GetParam()));
  std::vector<Session> sessions;
  sessions.emplace_back(model);
  for (const char* name : {"default", "second", "third"}) {
    const Case call = LoadCase("stateful_encoder", name, GetParam());
    EXPECT_TRUE(MatchesEager(sessions[0].Run(model, call.inputs), call.outputs)) << name;
    EXPECT_TRUE(RunsAs(model, call)) << name;
    const Case first = LoadCase("stateful_encoder", "default", GetParam());
    EXPECT_TRUE(MatchesEager(sessions.emplace_back(model).Run(model, first.inputs), first.outputs));
  }
}

}  // namespace
}  // namespace aoti::testing
