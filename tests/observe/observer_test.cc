// What callbacks are told, and what becomes of their failures.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/heap/heap.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

using Log = std::vector<std::string>;

// Logs each callback, and throws from the one that is logged as `fail_at`.
Observer Logger(Log& log, const std::string& fail_at = "", const std::string& filter = "") {
  const auto note = [&log, fail_at](std::string entry, const char* error) {
    const bool fails = entry == fail_at;
    log.push_back(error != nullptr ? entry + " failed" : std::move(entry));
    if (fails) throw std::runtime_error("out of paper");
  };
  return Observer(
      {.before_run = [note](const AotiRunEvent& run) { note("(", run.error); },
       .before_op =
           [note](const AotiOpEvent& op) { note("<" + std::to_string(op.index), op.error); },
       .after_op =
           [note](const AotiOpEvent& op) { note(std::to_string(op.index) + ">", op.error); },
       .after_run = [note](const AotiRunEvent& run) { note(")", run.error); }},
      filter);
}

TEST(ObserverTest, SeesAShimOperatorsArgumentsResultAndKernel) {
  const Case call = LoadCase("mlp");
  int calls = 0;
  const Observer observer({.after_op = [&](const AotiOpEvent& op) {
    if (calls++ > 0) return;
    EXPECT_STREQ(op.name, "addmm");
    EXPECT_EQ(op.node, nullptr);
    EXPECT_EQ(op.run->model, FixturePath("mlp"));
    const std::vector<TensorView> arguments = TensorsOf(ArgumentsOf(op));
    ASSERT_EQ(arguments.size(), 3);
    EXPECT_EQ(arguments[1].raw_data(), call.inputs[0].raw_data());
    EXPECT_EQ(arguments[2].strides().ToVector(), (std::vector<int64_t>{1, 10}));
    EXPECT_TRUE(arguments[2].is_read_only());
    ASSERT_EQ(op.num_results, 1);
    const TensorView result = TensorsOf(ResultsOf(op))[0];
    float expected = arguments[0].at<float>({5});
    for (int64_t k = 0; k < 10; ++k) {
      expected += arguments[1].at<float>({2, k}) * arguments[2].at<float>({k, 5});
    }
    EXPECT_NEAR(result.at<float>({2, 5}), expected, 1e-5);
    EXPECT_NE(op.kernel, nullptr);
    EXPECT_NE(op.kernel_description, nullptr);
  }});
  EXPECT_TRUE(
      MatchesEager(RunWith(Model(FixturePath("mlp")), call.inputs, observer), call.outputs));
  EXPECT_EQ(calls, 2);
}

TEST(ObserverTest, SeesACustomOpsNamesAndItsResultInItsOwnStrides) {
  const Case call = LoadCase("op_scale");
  std::vector<double> factors;
  const Observer observer({.after_op = [&](const AotiOpEvent& op) {
    EXPECT_STREQ(op.name, "matrix::scale");
    EXPECT_TRUE(Mentions(op.node, {"buf"}));
    EXPECT_STREQ(op.argument_names[1], "factor");
    factors.push_back(op.arguments[1].as.real);
    EXPECT_EQ(TensorsOf(ResultsOf(op)).at(0).strides().ToVector(), (std::vector<int64_t>{1, 4}));
  }});
  const Model model = Load("op_scale", ScaleAs(ScaleByColumns));
  EXPECT_TRUE(MatchesEager(RunWith(model, call.inputs, observer), call.outputs));
  EXPECT_EQ(factors, (std::vector<double>{2, 3}));
}

TEST(ObserverTest, ChangesNoAnswerOfAnyKindOfOperator) {
  const TempDir folder;
  const Observer trace = Observer::Trace(folder.Path("trace"));
  const Observer profile = Observer::Profile();
  for (const char* name :
       {"bert", "operators", "frozen_layers", "quantized_layers", "op_aten", "scattered"}) {
    const Case call = LoadCase(name);
    const Model model(FixturePath(name), {.seed = 1});
    const std::vector<Tensor> plain = model.Run(call.inputs, {.seed = 1});
    const ObserveOptions observe = Adding({&trace, &profile});
    EXPECT_TRUE(
        MatchesEager(model.Run(LoadCase(name).inputs, {.seed = 1, .observe = &observe}), plain, 0))
        << name;
  }
}

TEST(ObserverTest, EachBeforeHasItsAfterWhateverFails) {
  const Case call = LoadCase("op_scale");
  int calls = 0;
  const Model model = LoadScale([&](double) { ++calls; });
  const auto check = [&](const std::string& fail_at, int expected_calls, const Log& expected) {
    Log failing;
    Log other;
    const Observer first = Logger(failing, fail_at);
    const Observer second = Logger(other);
    calls = 0;
    EXPECT_TRUE(Mentions(ErrorOf([&] { RunWith(model, call.inputs, Adding({&first, &second})); }),
                         {"an observer failed", "out of paper"}));
    EXPECT_EQ(failing, expected);
    EXPECT_EQ(other, expected);
    EXPECT_EQ(calls, expected_calls);
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  };
  check("(", 0, {"(", ") failed"});
  check("<1", 1, {"(", "<0", "0>", "<1", "1> failed", ") failed"});
  check("0>", 1, {"(", "<0", "0>", ") failed"});
  check(")", 2, {"(", "<0", "0>", "<1", "1>", ")"});

  Log log;
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { RunWith(LoadScale(FailSecondCall), call.inputs, Logger(log)); }),
               {"matrix::scale", "no threes"}));
  EXPECT_EQ(log, (Log{"(", "<0", "0>", "<1", "1> failed", ") failed"}));
}

TEST(ObserverTest, AFailureCountsEvenWhereTheModelIgnoresTheStatus) {
  const Model model(FixturePath("scattered", "model.pt2", "2.6.0"));
  Log log;
  const Case call = LoadCase("scattered", "default", "2.6.0");
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { RunWith(model, call.inputs, Logger(log, "<0")); }), {"out of paper"}));
  EXPECT_EQ(log, (Log{"(", "<0", "0> failed", ") failed"}));
}

TEST(ObserverTest, AFailureLeaksNothing) {
  const Model model(FixturePath("operators"));
  const Case call = LoadCase("operators");
  uint64_t fail_at = 0;
  const Observer observer(
      {.after_op =
           [&](const AotiOpEvent& op) {
             if (op.index == fail_at) throw std::runtime_error("enough");
           },
       .after_run = [](const AotiRunEvent&) { throw std::runtime_error("late"); }});
  const auto fail_everywhere = [&] {
    fail_at = 0;
    while (!Mentions(ErrorOf([&] { RunWith(model, call.inputs, observer); }), {"late"})) ++fail_at;
  };
  fail_everywhere();
  ASSERT_GT(fail_at, 2);
  const int64_t blocks = LiveHeapBlocks();
  fail_everywhere();
  EXPECT_EQ(LiveHeapBlocks(), blocks);
}

TEST(ObserverTest, AFilterIncludesAndExcludesByPartsOfNames) {
  const Model model = LoadScale([](double) {});
  const Case call = LoadCase("op_scale");
  const auto admits = [&](const char* filter) {
    Log log;
    RunWith(model, call.inputs, Logger(log, "", filter));
    return log.size() > 2;
  };
  for (const char* filter : {"", ",", "scale", "mm, matrix::", "matrix::*", "m?trix", "-mm"}) {
    EXPECT_TRUE(admits(filter)) << filter;
  }
  for (const char* filter : {"mm", "-scale", "matrix,-scale", "["})
    EXPECT_FALSE(admits(filter)) << filter;
}

TEST(ObserverTest, AModelKeepsItsObserverAndThenLetsGo) {
  const auto runs = std::make_shared<int>(0);
  {
    LoadOptions options;
    const Model model = [&] {
      const Observer observer({.before_run = [runs](const AotiRunEvent&) { ++*runs; }});
      options.observe = Adding({&observer, &observer});
      return Model(FixturePath("mlp"), options);
    }();
    model.Run(LoadCase("mlp").inputs);
    EXPECT_EQ(*runs, 1);
  }
  EXPECT_EQ(runs.use_count(), 1);
}

TEST(ObserverTest, TheCApiRefusesBadArgumentsAndDestroysTheState) {
  const auto message = [](AotiError* error) { return ErrorOf([&] { ThrowIfError(error); }); };
  int destroyed = 0;
  const AotiObserverDefinition definition = {
      .struct_size = sizeof(definition), .state = &destroyed, .destroy_state = [](void* state) {
        ++*static_cast<int*>(state);
      }};
  EXPECT_TRUE(Mentions(message(aoti_observer_create(&definition, nullptr, nullptr)), {"observer"}));
  EXPECT_EQ(destroyed, 1);
  AotiObserver* observer = nullptr;
  EXPECT_TRUE(Mentions(message(aoti_observer_create(nullptr, nullptr, &observer)), {"definition"}));
  EXPECT_TRUE(
      Mentions(message(aoti_observer_create_dump(nullptr, nullptr, &observer)), {"folder"}));
  EXPECT_TRUE(Mentions(message(aoti_observer_finish(nullptr, nullptr)), {"observer"}));

  AotiObserveOptions observe = {.struct_size = sizeof(observe), .trace = 7};
  const AotiScopeOptions options = {.struct_size = sizeof(options), .observe = &observe};
  AotiScope* scope = nullptr;
  EXPECT_TRUE(Mentions(message(aoti_scope_begin(&options, &scope)), {"trace", "7"}));
  observe = {.struct_size = sizeof(observe), .num_observers = 1};
  EXPECT_TRUE(Mentions(message(aoti_scope_begin(&options, &scope)), {"observer 0 is null"}));
  EXPECT_EQ(scope, nullptr);
}

}  // namespace
}  // namespace aoti::testing
