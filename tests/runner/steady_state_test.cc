// Who takes heap memory once a model is warm. This program stands in for the allocators to see.
#include <aoti/model.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tests/support/fixtures.h"

// AddressSanitizer has allocators of its own.
#ifndef __SANITIZE_ADDRESS__

namespace {

constinit std::atomic<bool> recording{false};
constinit std::atomic<size_t> num_callers{0};
constinit std::array<void*, 4096> callers{};

void* Noted(void* memory, void* caller) {
  if (!recording) return memory;
  const size_t index = num_callers++;
  if (index < callers.size()) callers[index] = caller;
  return memory;
}

void* OrBadAlloc(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

// NOLINTBEGIN: these names are the C and C++ libraries'.
#define NOTED(allocation) Noted(allocation, __builtin_return_address(0))

extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

AOTI_API void* malloc(size_t size) noexcept { return NOTED(__libc_malloc(size)); }
AOTI_API void* calloc(size_t count, size_t size) noexcept {
  return NOTED(__libc_calloc(count, size));
}
AOTI_API void* realloc(void* old, size_t size) noexcept { return NOTED(__libc_realloc(old, size)); }
AOTI_API void* memalign(size_t alignment, size_t size) noexcept {
  return NOTED(__libc_memalign(alignment, size));
}
AOTI_API void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return NOTED(__libc_memalign(alignment, size));
}
AOTI_API int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = NOTED(__libc_memalign(alignment, size));
  return *memory != nullptr ? 0 : ENOMEM;
}
}

// Otherwise the caller would always be the C++ library.
void* operator new(size_t size) { return OrBadAlloc(NOTED(__libc_malloc(size))); }
void* operator new[](size_t size) { return OrBadAlloc(NOTED(__libc_malloc(size))); }
// NOLINTEND

namespace aoti::testing {
namespace {

// The file of the code behind each allocation that `action` makes, on any thread.
template <typename Action>
std::vector<std::string> Allocators(const Action& action) {
  num_callers = 0;
  recording = true;
  action();
  recording = false;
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

#endif  // __SANITIZE_ADDRESS__
