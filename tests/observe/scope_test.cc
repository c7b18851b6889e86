// Options for one call or one scope.

#include <omp.h>

#include <cmath>
#include <optional>
#include <thread>

#include "formats/tensors/file.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

class ScopeTest : public ::testing::Test {
 protected:
  ScopeTest() { poisoned.inputs[0].mutable_at<float>({0, 0}) = NAN; }

  bool IsChecked(const Model& model, const ObserveOptions* observe = nullptr) const {
    return Mentions(ErrorOf([&] { model.Run(poisoned.inputs, {.observe = observe}); }), {"NaN"});
  }

  const Case poisoned = LoadCase("mlp");
  const ObserveOptions on = {.check_nan = true};
  const ObserveOptions off = {.check_nan = false};
};

TEST_F(ScopeTest, TheCallOverridesTheScopesWhichOverrideTheLoad) {
  const Model model(FixturePath("mlp"), {.observe = on});
  EXPECT_TRUE(IsChecked(model));
  EXPECT_FALSE(IsChecked(model, &off));
  {
    const Scope outer({.observe = off});
    EXPECT_FALSE(IsChecked(model));
    EXPECT_TRUE(IsChecked(model, &on));
    {
      const Scope inner({.observe = on});
      const Scope silent({.num_threads = 1});
      EXPECT_TRUE(IsChecked(model));
    }
    EXPECT_FALSE(IsChecked(model));
  }
  EXPECT_TRUE(IsChecked(model));
}

TEST_F(ScopeTest, AnErrorRestoresWhatWasThere) {
  const Model model(FixturePath("mlp"));
  const auto fail_in_scope = [&] {
    const Scope scope({.num_threads = 5, .observe = on});
    model.Run(poisoned.inputs);
  };
  const int threads = omp_get_max_threads();
  EXPECT_THROW(fail_in_scope(), Error);
  EXPECT_TRUE(IsChecked(model, &on));
  EXPECT_FALSE(IsChecked(model));
  EXPECT_EQ(omp_get_max_threads(), threads);
}

TEST_F(ScopeTest, SetsTheThreadCount) {
  int seen = 0;
  const Model model = LoadScale([&](double) { seen = omp_get_max_threads(); }, {.num_threads = 3});
  const auto threads = [&](int32_t for_call = 0) {
    model.Run(LoadCase("op_scale").inputs, {.num_threads = for_call});
    return seen;
  };
  {
    const Scope outer({.num_threads = 5});
    const Scope inner({.observe = on});
    EXPECT_EQ(threads(), 5);
    EXPECT_EQ(threads(4), 4);
    std::jthread([&] { EXPECT_EQ(threads(), 3); }).join();
  }
  EXPECT_EQ(threads(), 3);
}

TEST_F(ScopeTest, SilencesATraceOrSendsItElsewhere) {
  const TempDir folder;
  const Observer usual = Observer::Trace(folder.Path("usual"));
  const Model model(FixturePath("mlp"), {.observe = Adding({&usual})});
  RunWith(model, poisoned.inputs, ObserveOptions{.trace = false});
  RunWith(model, poisoned.inputs, Observer::Trace(folder.Path("other")));
  EXPECT_EQ(io::ReadFile(folder.Path("usual")), "");
  EXPECT_EQ(Lines(io::ReadFile(folder.Path("other"))).size(), 4);

  const Model quiet(FixturePath("mlp"));
  ::testing::internal::CaptureStderr();
  RunWith(model, poisoned.inputs, ObserveOptions{.trace = true});
  RunWith(quiet, poisoned.inputs, ObserveOptions{.trace = true});
  quiet.Run(poisoned.inputs);
  EXPECT_EQ(Lines(::testing::internal::GetCapturedStderr()).size(), 4);
  EXPECT_EQ(Lines(io::ReadFile(folder.Path("usual"))).size(), 4);
}

TEST_F(ScopeTest, DoesNotApplyToWhatACallbackRuns) {
  const Model model(FixturePath("mlp"));
  int runs = 0;
  const Scope scope(Observer({.after_run = [&](const AotiRunEvent&) {
    ++runs;
    model.Run(poisoned.inputs);
  }}));
  model.Run(poisoned.inputs);
  model.Run(poisoned.inputs);
  EXPECT_EQ(runs, 2);
}

TEST_F(ScopeTest, ConcurrentThreadsKeepTheirOwn) {
  const Model model(FixturePath("mlp"), {.num_threads = 1, .max_instances = 1});
  const auto keep_running = [&](bool checked) {
    std::optional<Scope> scope;
    if (checked) scope.emplace(ScopeOptions{.observe = on});
    for (int i = 0; i < 200; ++i) ASSERT_EQ(IsChecked(model), checked);
  };
  const std::jthread first(keep_running, true);
  const std::jthread second(keep_running, false);
}

TEST_F(ScopeTest, ScopesEndInAnyOrderButOnTheirOwnThread) {
  const Model model(FixturePath("mlp"));
  std::optional<Scope> outer(std::in_place, ScopeOptions{.observe = on});
  AotiScope* inner = nullptr;
  ThrowIfError(aoti_scope_begin(nullptr, &inner));
  std::jthread([&] { EXPECT_THROW(ThrowIfError(aoti_scope_end(inner)), Error); }).join();
  EXPECT_TRUE(IsChecked(model));
  outer.reset();
  EXPECT_FALSE(IsChecked(model));
  EXPECT_EQ(aoti_scope_end(inner), nullptr);
}

}  // namespace
}  // namespace aoti::testing
