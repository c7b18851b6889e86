// Times and counters, on clocks that the tests move.

#include <aoti/tuning.h>

#include <cstddef>
#include <latch>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <string>
#include <thread>

#include "tests/observe/clock.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

using Names = std::set<std::string>;

// Those that took time, once it is checked that they sum to the total.
Names PhasesOf(const AotiTiming& timing) {
  Names names;
  int64_t sum = 0;
  for (const TimingPhase& phase : kTimingPhases) {
    sum += timing.*phase.nanoseconds;
    if (timing.*phase.nanoseconds > 0) names.insert(phase.name);
  }
  EXPECT_EQ(sum, timing.total_ns);
  return names;
}

Timing TimedRun(const Model& model, const char* fixture, const ObserveOptions* observe = nullptr) {
  Timing timing;
  ErrorOf([&] { model.Run(LoadCase(fixture).inputs, {.observe = observe, .timing = &timing}); });
  return timing;
}

TEST(AccountingTest, ALoadAndARunEachHaveTheirPhases) {
  FakeClock clock{.tick = 1};
  const int64_t start = clock.now;
  const Model model(FixturePath("mlp"), {.observe = clock.Options()});
  const Timing load = ModelCounters(model).load_time;
  EXPECT_EQ(PhasesOf(load), (Names{"read", "verify", "link"}));
  EXPECT_LT(load.total_ns, clock.now - start) << "gaps are left out";
  EXPECT_EQ(PhasesOf(TimedRun(model, "mlp")), (Names{"operators", "kernels", "io"}));
}

TEST(AccountingTest, PackingCountsWhereItHappens) {
  FakeClock clock{.tick = 1};
  const Model model(FixturePath("frozen_layers"), {.observe = clock.Options()});
  const Timing load = ModelCounters(model).load_time;
  EXPECT_GT(load.pack_ns, 0);
  EXPECT_TRUE(PhasesOf(TimedRun(model, "frozen_layers")).contains("pack"));
  EXPECT_FALSE(PhasesOf(TimedRun(model, "frozen_layers")).contains("pack"));
  EXPECT_EQ(ModelCounters(model).load_time.total_ns, load.total_ns);
}

TEST(AccountingTest, TuningCountsWhereItHappens) {
  const TempDir folder;
  FakeClock clock{.tick = 1};
  LoadOptions options = {.observe = clock.Options()};
  options.observe.timing = true;
  const Model tuned(FixturePath("mlp"), options);
  Tune(tuned, LoadCase("mlp").inputs, {.output_path = folder.Path("tuning"), .seconds = 0.001});
  EXPECT_EQ(ModelCounters(tuned).load_time.tune_ns, 0);
  EXPECT_GT(ModelCounters(tuned).run_time.tune_ns, 0);

  options.tuning_path = folder.Path("tuning");
  const Model model(FixturePath("mlp"), options);
  EXPECT_GT(ModelCounters(model).load_time.tune_ns, 0);
  EXPECT_EQ(TimedRun(model, "mlp").tune_ns, 0);
}

TEST(AccountingTest, AnObserversTimeIsLeftOutEvenIfItFails) {
  FakeClock clock;
  const Model model = LoadScale([&](double) { clock.now += 10; }, {.observe = clock.Options()});
  const Model other(FixturePath("mlp"), {.observe = clock.Options()});
  bool fails = false;
  const auto dawdle = [&](const auto&) { clock.now += 5000; };
  const Observer observer({dawdle, dawdle,
                           [&](const AotiOpEvent& op) {
                             EXPECT_EQ(op.timing->total_ns, 10);
                             dawdle(op);
                             if (fails) throw std::runtime_error("out of paper");
                           },
                           dawdle});
  const ObserveOptions observe = Adding({&observer});
  EXPECT_EQ(TimedRun(model, "op_scale", &observe).total_ns, 20);
  fails = true;
  EXPECT_EQ(TimedRun(model, "op_scale", &observe).total_ns, 10);
  clock.now += 5000;
  EXPECT_EQ(TimedRun(other, "mlp").total_ns, 0);
  EXPECT_EQ(TimedRun(model, "op_scale").operators_ns, 20);
  EXPECT_EQ(ModelCounters(model).run_time.total_ns, 50);
}

TEST(AccountingTest, AFailingSinkLeaksNoTime) {
  FakeClock clock{.tick = 1};
  const Model model(FixturePath("mlp"), {.observe = clock.Options()});
  const int64_t usual = TimedRun(model, "mlp").total_ns;
  const Observer trace = Observer::Trace("/dev/full", "addmm");
  const ObserveOptions observe = Adding({&trace});
  TimedRun(model, "mlp", &observe);
  clock.now += 5000;
  EXPECT_EQ(TimedRun(model, "mlp").total_ns, usual);
  EXPECT_EQ(ModelCounters(model).failed_runs, 1);
}

TEST(AccountingTest, ARunWithinARunCountsOnceInTheProcess) {
  FakeClock clock;
  LoadOptions options = {.observe = clock.Options()};
  options.observe.timing = true;
  const Model inner = LoadScale([&](double) { clock.now += 1; }, options);
  const Model outer = LoadScale(
      [&](double) {
        clock.now += 100;
        inner.Run(LoadCase("op_scale").inputs);
      },
      options);
  const Counters before = ProcessCounters();
  EXPECT_EQ(TimedRun(outer, "op_scale").total_ns, 204);
  EXPECT_EQ(ModelCounters(inner).run_time.total_ns, 4);
  EXPECT_EQ(ProcessCounters().run_time.total_ns - before.run_time.total_ns, 204);
  EXPECT_EQ(ProcessCounters().runs - before.runs, 3);
}

TEST(AccountingTest, AnotherModelsWorkKeepsOutOfARunsPhases) {
  FakeClock clock{.tick = 1};
  const Model outer = LoadScale(
      [](double) { Model(FixturePath("frozen_layers")).Run(LoadCase("frozen_layers").inputs); },
      {.observe = clock.Options()});
  const Timing timing = TimedRun(outer, "op_scale");
  EXPECT_EQ(timing.pack_ns + timing.link_ns, 0);
}

// One run holds the only instance, within its op, while a second arrives.
TEST(ConcurrentAccountingTest, WaitingIsAPhaseAndBothRunsAreInFlight) {
  FakeClock clock;
  std::latch is_inside(1);
  std::latch may_go_on(1);
  std::atomic<bool> is_first = true;
  const Model model = LoadScale(
      [&](double) {
        if (!is_first.exchange(false)) return;
        is_inside.count_down();
        may_go_on.wait();
      },
      {.max_instances = 1, .observe = clock.Options()});
  Timing second;
  {
    const std::jthread holder([&] { model.Run(LoadCase("op_scale").inputs); });
    is_inside.wait();
    const std::jthread waiter([&] { second = TimedRun(model, "op_scale"); });
    while (ModelCounters(model).runs_waiting == 0) std::this_thread::yield();
    EXPECT_EQ(ProcessCounters().runs_in_flight, 2);
    EXPECT_EQ(ModelCounters(model).runs, 0);
    clock.now += 700;
    may_go_on.count_down();
  }
  EXPECT_EQ(second.wait_ns, 700);
  EXPECT_EQ(second.total_ns, 700);
  const Counters counters = ModelCounters(model);
  EXPECT_EQ(counters.runs_in_flight, 0);
  EXPECT_EQ(counters.runs, 2);
  EXPECT_EQ(counters.timed_runs, 1);
}

TEST(AccountingTest, MakingAnInstanceCountsForTheRunThatNeedsIt) {
  FakeClock clock{.tick = 1};
  const Model* self = nullptr;
  Timing nested;
  const Model model = LoadScale(
      [&](double) {
        if (const Model* again = std::exchange(self, nullptr))
          nested = TimedRun(*again, "op_scale");
      },
      {.max_instances = 2, .observe = clock.Options()});
  self = &model;
  EXPECT_EQ(TimedRun(model, "op_scale").link_ns, 0);
  EXPECT_GT(nested.link_ns, 0);
}

TEST(CountersTest, TheProcesssOutliveItsModels) {
  const Counters before = ProcessCounters();
  {
    const Model model(FixturePath("mlp"));
    model.Run(LoadCase("mlp").inputs);
    EXPECT_THROW(model.Run(LoadCase("add_one").inputs), Error);
    EXPECT_THROW(Model("absent.pt2"), Error);
    EXPECT_EQ(ProcessCounters().models, before.models + 1);
  }
  const Counters after = ProcessCounters();
  EXPECT_EQ(after.models, before.models);
  EXPECT_EQ(after.loads - before.loads, 2);
  EXPECT_EQ(after.failed_loads - before.failed_loads, 1);
  EXPECT_EQ(after.runs - before.runs, 2);
  EXPECT_EQ(after.failed_runs - before.failed_runs, 1);
  EXPECT_EQ(after.timed_runs, before.timed_runs);
  EXPECT_GT(after.load_time.total_ns, before.load_time.total_ns);
  EXPECT_EQ(after.loads_in_flight + after.runs_in_flight, 0);
}

TEST(CountersTest, ALoadIsInFlightWhileItLasts) {
  uint64_t in_flight = 0;
  const auto clock = [](void* state) {
    *static_cast<uint64_t*>(state) = ProcessCounters().loads_in_flight;
    return int64_t{0};
  };
  const Model model(FixturePath("mlp"), {.observe = {.clock = clock, .clock_state = &in_flight}});
  EXPECT_EQ(in_flight, 1);
}

TEST(CountersTest, AreJsonAndPrometheusTextWithPlainNames) {
  FakeClock clock;
  const LoadOptions options = {.label = kHostileName, .observe = clock.Options()};
  const Model model = LoadScale([&](double) { clock.now += 125'000'000; }, options);
  TimedRun(model, "op_scale");
  Model(FixturePath("mlp"), options).Run(LoadCase("mlp").inputs);  // Its label keeps the run.

  const auto json = nlohmann::json::parse(CountersAsJson());
  EXPECT_EQ(json.at("process").at("runs"), ProcessCounters().runs);
  const auto& both = json.at("models").at(kHostileNameMadePlain);
  EXPECT_EQ(both.at("runs"), 2);
  EXPECT_EQ(both.at("run_seconds").at("operators"), 0.25);

  const std::string text = CountersAsPrometheus();
  const std::string label = R"(model="a\\x1b[2J\"}\\x0a\\b\\xff")";
  EXPECT_TRUE(Mentions(
      text, {"# TYPE aoti_runs_in_flight gauge\naoti_runs_in_flight 0\n",
             "# TYPE aoti_runs_total counter\n", "aoti_model_runs_total{" + label + "} 2\n",
             "aoti_model_run_seconds_total{" + label + ",phase=\"operators\"} 0.25\n"}));
  const std::regex line(
      R"re(# (HELP|TYPE) \w+ .+|\w+(\{(\w+="([^"\\]|\\["\\])*",?)+\})? [-+.e\d]+)re");
  Names seen;
  for (const std::string& each : Lines(text)) {
    EXPECT_TRUE(std::regex_match(each, line)) << each;
    EXPECT_TRUE(seen.insert(each.substr(0, each.rfind(' '))).second) << each;
  }
}

TEST(CountersTest, FillOnlyAsMuchOfAStructAsTheCallerHas) {
  const Model model(FixturePath("mlp"));
  AotiCounters counters = {.struct_size = offsetof(AotiCounters, models), .models = 77};
  ThrowIfError(aoti_counters_read(model.get(), &counters, nullptr, nullptr));
  EXPECT_EQ(counters.loads, 1);
  EXPECT_EQ(counters.models, 77);
  AotiTiming unsized{};
  EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run(LoadCase("mlp").inputs, {.timing = &unsized}); }),
                       {"struct_size"}));
}

}  // namespace
}  // namespace aoti::testing
