// What the indexing operators share. Each turns its indices into a Selection, which checks them
// all before anything is written, and then reads, writes or combines the selected elements.
//
// These steps run on a GPU too, and so the operators that are built on them alone do.
#pragma once

#include <cstdint>
#include <string_view>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/jobs.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// Some elements of a tensor, arranged in a shape. Element i lies offsets[i] elements past base[i].
struct Selection {
  Tensor base;     // A view of the tensor, with stride 0 along the axes that indices span.
  Tensor offsets;  // int64, with the sizes of `base`.
};

enum class NegativeIndex : uint8_t { kIsError, kCountsFromEnd };

// How many elements into `self` each of `index` leads along `axis`. The result has the rank of
// `index`, and size 1 where that repeats itself. Throws for an index that is out of range.
Tensor OffsetsAlong(const Tensor& self, int64_t axis, const Tensor& index, NegativeIndex negative);

// The sum of two tensors of offsets, broadcast.
Tensor AddOffsets(const Tensor& a, const Tensor& b);

// A view in which a tensor of rank 0 has one dimension.
Tensor AtLeastVector(const Tensor& self);

// Throws unless `values` has the dtype of `self`.
void CheckSameDType(const Tensor& self, const Tensor& values);

// Copies the selected elements to `out`, which has their sizes and dtype.
void ReadSelected(const Tensor& out, const Selection& selection);

// Selects elements of any tensor that has the sizes of the one being updated.
using Selector = FunctionRef<Selection(const Tensor&)>;

using cuda::Combine;

// Takes PyTorch's names for reductions, such as "amax".
Combine ParseCombine(std::string_view reduce);

// Combines `values`, broadcast, into the selected elements of `self`. Values that land on one
// element do so in row-major order, whatever the number of threads. Without `include_self`, what
// a selected element held takes no part.
void UpdateSelected(const Tensor& self, Selector select, const Tensor& values,
                    Combine combine = Combine::kReplace, bool include_self = true);

}  // namespace aoti::shim::cpu
