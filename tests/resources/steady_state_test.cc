// Who takes heap memory once a model is warm.
#include <aoti/model.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tests/heap/heap.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

constinit std::atomic<size_t> num_callers{0};
constinit std::array<void*, 4096> callers{};

bool Note(void* caller) {
  const size_t index = num_callers++;
  if (index < callers.size()) callers[index] = caller;
  return true;
}

// The file of the code behind each allocation that `action` makes, on any thread.
template <typename Action>
std::vector<std::string> Allocators(const Action& action) {
  num_callers = 0;
  {
    const HeapWatcher watcher(Note);
    action();
  }
  std::vector<std::string> files;
  for (void* caller : std::span(callers).first(std::min(num_callers.load(), callers.size()))) {
    Dl_info info{};
    files.emplace_back(dladdr(caller, &info) != 0 ? info.dli_fname : "unknown");
  }
  return files;
}

bool IsModelCode(std::string_view file) { return file.find("/proc/") != std::string_view::npos; }

class SteadyStateTest : public ::testing::TestWithParam<std::tuple<std::string, int>> {};

TEST_P(SteadyStateTest, OnlyTheModelsOwnCodeAllocates) {
  const auto& [name, threads] = GetParam();
  const Model model(FixturePath(name), {.num_threads = threads});
  const Case call = LoadCase(name);
  std::vector<const DLManagedTensorVersioned*> inputs(call.inputs.size());
  std::ranges::transform(call.inputs, inputs.begin(), [](const Tensor& x) { return &x.dlpack(); });
  std::vector<DLManagedTensorVersioned*> outputs(call.outputs.size());
  const auto run = [&] {
    ThrowIfError(aoti_model_run(model.get(), nullptr, inputs.data(), inputs.size(), outputs.data(),
                                outputs.size()));
    for (DLManagedTensorVersioned* output : outputs) output->deleter(output);
  };

  EXPECT_FALSE(std::ranges::all_of(Allocators(run), IsModelCode)) << "the first run fills the pool";
  for (int i = 0; i < 4; ++i) run();
  std::vector<std::string> allocators = Allocators(run);
  std::erase_if(allocators, IsModelCode);
  EXPECT_EQ(allocators, std::vector<std::string>());
}

INSTANTIATE_TEST_SUITE_P(Fixtures, SteadyStateTest,
                         ::testing::Combine(::testing::Values("mlp", "llama", "resnet18"),
                                            ::testing::Values(1, 2)));

}  // namespace
}  // namespace aoti::testing
