#include "aoti_shim/cpu/shape/cat.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

bool TakesPart(const Tensor& tensor) { return tensor.rank() != 1 || tensor.size(0) != 0; }

}  // namespace

Tensor Cat(const std::vector<Tensor>& tensors, int64_t dim) {
  Require(!tensors.empty(), "expected at least one tensor");
  DType dtype = tensors[0].dtype();
  MemoryFormat format = tensors[0].suggest_memory_format();
  for (const Tensor& tensor : tensors) {
    Require(tensor.rank() > 0, "cannot concatenate the scalar ", tensor);
    dtype = PromoteTypes(dtype, tensor.dtype());
    if (tensor.suggest_memory_format() != format) format = MemoryFormat::kContiguous;
  }
  const auto first = std::ranges::find_if(tensors, TakesPart);
  if (first == tensors.end())
    return Tensor::Empty(dtype, {0}, MemoryFormat::kContiguous, tensors[0].device());

  const int64_t axis = WrapDim(dim, first->rank());
  Dims sizes = first->sizes();
  int64_t total = 0;
  for (const Tensor& tensor : tensors) {
    if (!TakesPart(tensor)) continue;
    if (tensor.rank() == first->rank()) sizes[axis] = tensor.size(axis);
    Require(sizes == tensor.sizes(), *first, " and ", tensor, " may differ only in dimension ",
            axis);
    total += tensor.size(axis);
  }
  sizes[axis] = total;
  Tensor result = Tensor::Empty(dtype, sizes, format, first->device());
  int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    if (!TakesPart(tensor)) continue;
    Copy(Narrow(result, axis, start, tensor.size(axis)), tensor);
    start += tensor.size(axis);
  }
  return result;
}

}  // namespace aoti::shim::cpu
