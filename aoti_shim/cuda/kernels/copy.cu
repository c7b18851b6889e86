// Strided copies, conversions and fills.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "aoti_shim/cuda/kernels/elements.cuh"
#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/kernels/launch.cuh"

namespace aoti::shim::cuda {
namespace {

template <typename Word>
struct MoveWord {
  __device__ static void Apply(const ElementCopy& /*copy*/, std::byte* to, const std::byte* from) {
    At<Word>(to) = At<Word>(from);
  }
};

struct Convert {
  __device__ static void Apply(const ElementCopy& copy, std::byte* to, const std::byte* from) {
    Number number = Load(from, copy.source_dtype);
    if (copy.accumulate) number.real += Load(to, copy.destination_dtype).real;
    Store(to, copy.destination_dtype, number);
  }
};

// Dividing in 32 bits is several times quicker, so `Index` is no wider than it must be.
template <typename Operation, typename Index>
struct CopyElement {
  __device__ void operator()(int64_t position) const {
    std::byte* to = copy.destination;
    const std::byte* from = copy.source;
    auto rest = static_cast<Index>(position);
#pragma unroll
    for (int axis = 0; axis < ElementCopy::kMaxRank; ++axis) {
      if (axis == copy.rank) break;
      const auto size = static_cast<Index>(copy.sizes[axis]);
      const auto index = static_cast<int64_t>(rest % size);
      rest /= size;
      to += index * copy.destination_steps[axis];
      from += index * copy.source_steps[axis];
    }
    Operation::Apply(copy, to, from);
  }

  ElementCopy copy;
};

template <typename Word>
struct Fill {
  __device__ static void Apply(const ElementCopy& copy, std::byte* to, const std::byte* /*from*/) {
    Word word;
    memcpy(&word, copy.value.data(), sizeof(word));
    At<Word>(to) = word;
  }
};

template <typename Operation>
cudaError_t ForEachElement(const ElementCopy& copy, cudaStream_t stream) {
  int64_t count = 1;
  for (int axis = 0; axis < copy.rank; ++axis) count *= copy.sizes[axis];
  return count <= UINT32_MAX ? ForEachIndex(count, stream, CopyElement<Operation, uint32_t>{copy})
                             : ForEachIndex(count, stream, CopyElement<Operation, uint64_t>{copy});
}

}  // namespace

cudaError_t LaunchCopy(const ElementCopy& copy, cudaStream_t stream) {
  if (copy.accumulate || copy.source_dtype != copy.destination_dtype) {
    return ForEachElement<Convert>(copy, stream);
  }
  return VisitWord(ElementSize(copy.destination_dtype), [&]<typename Word>(Word) {
    return copy.source != nullptr ? ForEachElement<MoveWord<Word>>(copy, stream)
                                  : ForEachElement<Fill<Word>>(copy, stream);
  });
}

}  // namespace aoti::shim::cuda
