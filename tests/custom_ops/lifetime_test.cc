// What keeps an op alive, and calls from many threads.
#include <latch>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"
#include "tests/custom_ops/support.h"
#include "tests/support/errors.h"

namespace aoti::testing {
namespace {

TEST(LifetimeTest, AnOpsStateLastsUntilTheLastModelCloses) {
  std::weak_ptr<double> watched;
  std::optional<Model> first;
  std::optional<Model> second;
  {
    const auto one = std::make_shared<double>(1);
    watched = one;
    const Ops ops = ScaleAs([one](Context& context, TensorView x, double factor) {
      return Scale(context, x, factor * *one);
    });
    first = Load("op_scale", ops);
    second = Load("op_scale", ops);
  }
  first.reset();
  ASSERT_FALSE(watched.expired());
  EXPECT_TRUE(RunsAsEager(*second, "op_scale"));
  second.reset();
  EXPECT_TRUE(watched.expired());
}

TEST(LifetimeTest, OutputsOutliveTheOpsAndTheModel) {
  const Case call = LoadCase("op_results");
  const std::vector<Tensor> outputs = Load("op_results", MatrixOps()).Run(call.inputs);
  // Would reuse their memory, had it been freed.
  EXPECT_TRUE(RunsAsEager(Load("op_results", MatrixOps()), "op_results", "negative"));
  EXPECT_TRUE(MatchesEager(outputs, call.outputs));
}

TEST(LifetimeTest, TwoModelsCanGiveOneNameDifferentOps) {
  const Model right = Load("op_scale", ScaleAs(Scale));
  const Model wrong =
      Load("op_scale",
           ScaleAs([](Context& context, TensorView x, double) { return Scale(context, x, 0); }));
  EXPECT_FALSE(RunsAsEager(wrong, "op_scale"));
  EXPECT_TRUE(RunsAsEager(right, "op_scale"));
}

TEST(ConcurrencyTest, EachRunGetsItsOwnArguments) {
  const Model model = Load("op_arguments", MatrixOps());
  std::vector<std::jthread> threads;
  for (const char* name : {"default", "larger", "default", "larger"}) {
    threads.emplace_back([&model, call = LoadCase("op_arguments", name)] {
      for (int i = 0; i < 30; ++i)
        ASSERT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs, 0));
    });
  }
}

TEST(ConcurrencyTest, TwoModelsAreInOneOpAtOnceAndOneFailsAlone) {
  const std::thread::id failing = std::this_thread::get_id();
  std::latch both_inside(2);
  const Ops ops = ScaleAs([&](Context& context, TensorView x, double factor) {
    if (factor == 2) both_inside.arrive_and_wait();
    if (std::this_thread::get_id() == failing) throw std::runtime_error("this run alone");
    return Scale(context, x, factor);
  });
  const Model first = Load("op_scale", ops);
  const Model second = Load("op_scale", ops);
  const Case call = LoadCase("op_scale");
  const std::jthread other([&] { EXPECT_TRUE(RunsAsEager(second, "op_scale")); });
  EXPECT_TRUE(Mentions(ErrorOf([&] { first.Run(call.inputs); }), {"this run alone"}));
}

}  // namespace
}  // namespace aoti::testing
