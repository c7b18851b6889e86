#include "aoti_shim/cuda/copy.h"

#include <algorithm>
#include <cstddef>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/core/host_copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

bool IsOnHost(const Tensor& tensor) { return tensor.device().type == DeviceType::kCpu; }

// The axes of a copy in the order of the destination's memory, merged where both tensors allow.
struct Walk {
  Walk(const Tensor& destination, const Tensor& source) {
    for (const int64_t axis : AxesByStride(destination.sizes(), destination.strides())) {
      if (destination.size(axis) == 1) continue;
      const int64_t to = destination.stride(axis) * destination.element_size();
      const int64_t from = source.stride(axis) * source.element_size();
      if (!sizes.empty() && to == destination_steps.back() * sizes.back() &&
          from == source_steps.back() * sizes.back()) {
        sizes.back() *= destination.size(axis);
        continue;
      }
      sizes.push_back(destination.size(axis));
      destination_steps.push_back(to);
      source_steps.push_back(from);
    }
  }

  bool IsOneRun(int64_t element_size) const {
    return sizes.empty() || (sizes.size() == 1 && destination_steps[0] == element_size &&
                             source_steps[0] == element_size);
  }

  Dims sizes;
  Dims destination_steps;
  Dims source_steps;
};

// Covers the first `rank` axes. Those that the kernel has no room for take a launch for each index.
void Launch(Library& library, ElementCopy copy, const Walk& walk, size_t rank) {
  if (rank > ElementCopy::kMaxRank) {
    for (int64_t i = 0; i < walk.sizes[rank - 1]; ++i) {
      Launch(library, copy, walk, rank - 1);
      copy.destination += walk.destination_steps[rank - 1];
      copy.source += walk.source_steps[rank - 1];
    }
    return;
  }
  copy.rank = static_cast<int32_t>(rank);
  std::copy_n(walk.sizes.begin(), rank, copy.sizes.begin());
  std::copy_n(walk.destination_steps.begin(), rank, copy.destination_steps.begin());
  std::copy_n(walk.source_steps.begin(), rank, copy.source_steps.begin());
  library.CopyElements(copy);
}

void CopyWithin(const Tensor& destination, const Tensor& source, bool accumulate) {
  const DeviceGuard guard(destination.device().index);
  const Walk walk(destination, source);
  if (!accumulate && destination.dtype() == source.dtype() &&
      walk.IsOneRun(source.element_size())) {
    guard.library().CopyBytes(destination.data(), source.data(),
                              source.numel() * source.element_size(), /*wait=*/false);
    return;
  }
  Launch(guard.library(),
         {.destination = destination.data<std::byte>(),
          .source = source.data<const std::byte>(),
          .destination_dtype = destination.dtype(),
          .source_dtype = source.dtype(),
          .accumulate = accumulate},
         walk, walk.sizes.size());
}

bool HoldsOneValue(const Tensor& tensor) {
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.size(axis) > 1 && tensor.stride(axis) != 0) return false;
  }
  return true;
}

// The value travels as the kernel's argument, so nothing waits, and a graph can hold the fill.
void FillFromHost(const Tensor& destination, const Tensor& source) {
  ElementCopy fill = {.destination = destination.data<std::byte>(),
                      .destination_dtype = destination.dtype(),
                      .source_dtype = destination.dtype()};
  CopyOnHost(Tensor::Borrow(fill.value.data(), destination.dtype(), {}, {}),
             source.AsStrided({}, {}, source.offset()));
  const DeviceGuard guard(destination.device().index);
  const Walk walk(destination, source);
  Launch(guard.library(), fill, walk, walk.sizes.size());
}

// The bytes cross in one piece. Each side rearranges them first or afterwards, if it must.
void CopyAcross(const Tensor& destination, const Tensor& source) {
  const auto is_one_piece = [](const Tensor& tensor) {
    return IsAddressable(tensor) && tensor.is_dense();
  };
  // Leaving the work to the device is quicker, but the host alone can convert some dtypes.
  const bool converts_on_arrival = IsOnHost(destination) != (IsConvertible(source.dtype()) &&
                                                             IsConvertible(destination.dtype()));
  const DType dtype = converts_on_arrival ? source.dtype() : destination.dtype();
  const Tensor& model = IsOnHost(source) ? source : destination;
  const Dims strides = is_one_piece(model) ? Dims(model.strides()) : DenseStrides(model.sizes());
  const auto fits = [&](const Tensor& tensor) {
    return tensor.dtype() == dtype &&
           AreEquivalentStrides(tensor.sizes(), tensor.strides(), strides);
  };
  const auto staging_for = [&](const Tensor& tensor) {
    return fits(tensor) ? tensor
                        : Tensor::EmptyStrided(dtype, tensor.sizes(), strides, tensor.device());
  };
  const Tensor from = staging_for(source);
  const Tensor to = staging_for(destination);

  if (!fits(source)) CopyElements(from, source);
  if (!IsOnHost(source) && !IsOnHost(destination))
    DeviceGuard(source.device().index).WaitForStream();
  const DeviceGuard guard((IsOnHost(destination) ? source : destination).device().index);
  guard.library().CopyBytes(to.data(), from.data(), to.numel() * to.element_size(), /*wait=*/true);
  if (fits(destination)) return;
  CopyElements(destination, to);
  if (!IsOnHost(destination)) guard.WaitForStream();
}

// A kernel that touched such an element would take the whole context down.
void CheckAligned(const Tensor& tensor) {
  if (IsOnHost(tensor) || reinterpret_cast<uintptr_t>(tensor.data()) % tensor.element_size() == 0) {
    return;
  }
  Fail(ErrorCode::kInvalidArgument, "the elements of ", tensor, " on ", tensor.device(),
       " are not aligned to their size");
}

}  // namespace

void CopyWithDevice(const Tensor& destination, const Tensor& source) {
  if (destination.numel() == 0) return;
  CheckAligned(destination);
  CheckAligned(source);
  const bool needs_host = destination.dtype() != source.dtype() &&
                          !(IsConvertible(destination.dtype()) && IsConvertible(source.dtype()));
  if (IsOnHost(source) && HoldsOneValue(source)) {
    FillFromHost(destination, source);
  } else if (needs_host && !IsOnHost(source) && !IsOnHost(destination)) {
    const Tensor on_host = Tensor::Empty(source.dtype(), source.sizes());
    CopyAcross(on_host, source);
    CopyAcross(destination, on_host);
  } else if (destination.device() == source.device()) {
    CopyWithin(destination, source, /*accumulate=*/false);
  } else {
    CopyAcross(destination, source);
  }
}

void AddInPlace(const Tensor& destination, const Tensor& source) {
  if (destination.numel() == 0) return;
  CopyWithin(destination, Expand(source, destination.sizes()), /*accumulate=*/true);
}

}  // namespace aoti::shim::cuda
