#include "aoti_shim/onednn/sliced_convolution.h"

#include <omp.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_shim/onednn/kernels.h"

namespace aoti::shim::onednn {
namespace {

// Two AVX-512 vectors. Narrower slices starve the multipliers, and wider ones
// overflow the second-level cache.
constexpr int64_t kSliceChannels = 32;
// Fewer weights stay in that cache anyway.
constexpr int64_t kMinWeights = int64_t{1} << 19;

// A primitive divides its work for the thread count at which it is made.
class SingleThreadScope {
 public:
  SingleThreadScope() { omp_set_num_threads(1); }
  SingleThreadScope(const SingleThreadScope&) = delete;
  SingleThreadScope& operator=(const SingleThreadScope&) = delete;
  ~SingleThreadScope() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
};

// An operand cut into equal slices along its axis of output channels.
class Slices {
 public:
  Slices(const Operand& whole, size_t axis)
      : dtype_(whole.dtype), sizes_(whole.sizes.ToVector()), strides_(whole.strides.ToVector()) {
    if (sizes_.empty()) return;
    sizes_[axis] = kSliceChannels;
    step_bytes_ = kSliceChannels * strides_[axis] * static_cast<int64_t>(ElementSize(dtype_));
  }

  Operand operand() const { return {dtype_, sizes_, strides_}; }
  const void* At(const void* whole, int64_t slice) const {
    return static_cast<const std::byte*>(whole) + slice * step_bytes_;
  }
  void* At(void* whole, int64_t slice) const {
    return static_cast<std::byte*>(whole) + slice * step_bytes_;
  }

 private:
  DType dtype_;
  std::vector<int64_t> sizes_;
  std::vector<int64_t> strides_;
  int64_t step_bytes_ = 0;
};

class SlicedConvolution final : public Kernel {
 public:
  SlicedConvolution(const Problem& problem, const Window& window)
      : count_(problem.weight.sizes[0] / kSliceChannels),
        weight_(problem.weight, 0),
        bias_(problem.bias, 0),
        output_(problem.output, 1) {
    const SingleThreadScope single_thread;
    slice_ = MakeConvolution(
        {problem.input, weight_.operand(), bias_.operand(), output_.operand(), problem.epilogue},
        window);
    description_ = std::string(slice_->description()) + ", sliced";
  }

  std::string_view description() const override { return description_; }
  int64_t scratch_bytes() const override { return threads_ * slice_->scratch_bytes(); }

  void Run(const Buffers& buffers) const override {
    std::atomic_flag failed;
    std::exception_ptr error;
#pragma omp parallel for schedule(dynamic) num_threads(threads_)
    for (int64_t i = 0; i < count_; ++i) {
      try {
        const SingleThreadScope single_thread;
        slice_->Run({buffers.input, weight_.At(buffers.weight, i), bias_.At(buffers.bias, i),
                     output_.At(buffers.output, i),
                     static_cast<std::byte*>(buffers.scratch) +
                         omp_get_thread_num() * slice_->scratch_bytes()});
      } catch (...) {
        if (!failed.test_and_set()) error = std::current_exception();
      }
    }
    if (error) std::rethrow_exception(error);
  }

 private:
  int threads_ = omp_get_max_threads();
  int64_t count_;
  Slices weight_;
  Slices bias_;
  Slices output_;
  std::shared_ptr<const Kernel> slice_;
  std::string description_;
};

int64_t Count(const Operand& operand) {
  return std::reduce(operand.sizes.begin(), operand.sizes.end(), int64_t{1}, std::multiplies());
}

// Every slice reads the whole input, which must therefore be small and need no reorder.
bool WorthSlicing(const Problem& problem, const Window& window) {
  if (problem.prepacked || window.transposed || window.groups != 1) return false;
  if (problem.input.dtype != DType::kFloat32 || problem.input.strides[1] != 1) return false;
  const int64_t weights = Count(problem.weight);
  if (weights < kMinWeights || weights < 4 * Count(problem.input)) return false;

  const int64_t channels = problem.weight.sizes[0];
  const int64_t slices = channels / kSliceChannels;
  const int64_t threads = omp_get_max_threads();
  return channels % kSliceChannels == 0 && (slices % threads == 0 || slices >= 4 * threads);
}

}  // namespace

std::shared_ptr<const Kernel> MakeSlicedConvolution(const Problem& problem, const Window& window) {
  if (!WorthSlicing(problem, window)) return nullptr;
  return std::make_shared<SlicedConvolution>(problem, window);
}

}  // namespace aoti::shim::onednn
