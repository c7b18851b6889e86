// Fails each allocation of a load and of a run in turn: ours, the model's and the system loader's.
#include <aoti/model.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/heap/heap.h"
#include "tests/resources/usage.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

enum class Shortage : uint8_t { kOnce, kLasting };

constinit std::atomic<int64_t> until_failure{0};
constinit Shortage shortage = Shortage::kOnce;

bool Allow(void* /*caller*/) {
  const int64_t left = until_failure--;
  return left > 0 || (left < 0 && shortage == Shortage::kOnce);
}

// Calls `action`, through the C API, with its allocation number `index` failing. Returns its error,
// which is null if it managed without. Returns nothing if it never got that far.
std::optional<AotiError*> Starve(int64_t index, const std::function<AotiError*()>& action) {
  until_failure = index;
  const HeapWatcher watcher(Allow);
  AotiError* const error = action();
  return until_failure < 0 || error != nullptr ? std::optional(error) : std::nullopt;
}

void ExpectOutOfMemory(AotiError* error, int64_t index) {
  EXPECT_EQ(aoti_error_code(error), AOTI_ERROR_OUT_OF_MEMORY)
      << "allocation " << index << ": " << aoti_error_message(error);
  aoti_error_release(error);
}

class OutOfMemoryTest : public ::testing::TestWithParam<std::tuple<std::string, Shortage>> {
 protected:
  void SetUp() override {
    shortage = std::get<Shortage>(GetParam());
    for (const Tensor& input : call_.inputs) inputs_.push_back(&input.dlpack());
    // What a process and a thread set up once is not this load's to free.
    ExpectRuns(Load().get());
  }

  struct Close {
    void operator()(AotiModel* model) const { aoti_model_release(model); }
  };
  using ModelPtr = std::unique_ptr<AotiModel, Close>;

  AotiError* Load(AotiModel** model) const {
    const AotiLoadOptions options = {.struct_size = sizeof(options), .num_threads = 2};
    return aoti_model_load(path_.c_str(), &options, model);
  }

  ModelPtr Load() const {
    AotiModel* model = nullptr;
    ThrowIfError(Load(&model));
    return ModelPtr(model);
  }

  AotiError* Run(AotiModel* model) {
    return aoti_model_run(model, nullptr, inputs_.data(), inputs_.size(), outputs_.data(),
                          outputs_.size());
  }

  void ExpectRightOutputs() {
    EXPECT_TRUE(MatchesEager(std::vector<Tensor>(outputs_.begin(), outputs_.end()), call_.outputs));
  }

  void ExpectRuns(AotiModel* model) {
    ThrowIfError(Run(model));
    ExpectRightOutputs();
  }

  // Calls `trial` with 0, 1, 2, ... until it returns false. None may leave anything behind.
  static void ForEachAllocation(const std::function<bool(int64_t)>& trial) {
    int64_t index = 0;
    for (bool more = true; more && !HasFailure(); ++index) {
      Usage before = Usage::Now();
      more = trial(index);
      // The C library keeps a block after the first failure of a kind. A leak recurs.
      if (Usage::Now() != before) {
        before = Usage::Now();
        trial(index);
      }
      const Usage after = Usage::Now();
      EXPECT_EQ(after, before) << "allocation " << index;
    }
    EXPECT_GT(index, 5);
  }

  const std::string path_ = FixturePath(std::get<std::string>(GetParam()));
  const Case call_ = LoadCase(std::get<std::string>(GetParam()));
  std::vector<const DLManagedTensorVersioned*> inputs_;
  std::vector<DLManagedTensorVersioned*> outputs_{call_.outputs.size()};
};

TEST_P(OutOfMemoryTest, FailsALoadCleanly) {
  ForEachAllocation([&](int64_t index) {
    AotiModel* model = nullptr;
    const std::optional<AotiError*> error = Starve(index, [&] { return Load(&model); });
    const ModelPtr owner(model);
    if (error.value_or(nullptr) == nullptr) {
      ExpectRuns(model);
    } else {
      EXPECT_EQ(model, nullptr);
      ExpectOutOfMemory(*error, index);
    }
    return error.has_value();
  });
}

TEST_P(OutOfMemoryTest, FailsARunCleanlyAndLeavesTheModelUsable) {
  ForEachAllocation([&](int64_t index) {
    const ModelPtr model = Load();
    const std::optional<AotiError*> error = Starve(index, [&] { return Run(model.get()); });
    if (error.value_or(nullptr) == nullptr) {
      ExpectRightOutputs();
    } else {
      for (const DLManagedTensorVersioned* output : outputs_) EXPECT_EQ(output, nullptr);
      ExpectOutOfMemory(*error, index);
    }
    ExpectRuns(model.get());
    return error.has_value();
  });
}

INSTANTIATE_TEST_SUITE_P(Fixtures, OutOfMemoryTest,
                         ::testing::Combine(::testing::Values("mlp", "weights_folded", "op_aten"),
                                            ::testing::Values(Shortage::kOnce, Shortage::kLasting)),
                         [](const auto& info) {
                           return std::get<0>(info.param) +
                                  (std::get<1>(info.param) == Shortage::kOnce ? "_once"
                                                                              : "_lasting");
                         });

}  // namespace
}  // namespace aoti::testing
