#include "aoti_shim/cpu/reduce/reduction.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {

Reduction::Reduction(const Tensor& self, IntSpan dims, bool keepdim) {
  const AxisSet reduced = dims.empty() ? ~AxisSet() : ToAxisSet(dims, self.rank());
  Dims order;  // The kept axes, and then the reduced ones.
  size_t kept = 0;
  int64_t row_size = 1;
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (reduced[axis]) {
      order.push_back(axis);
      row_size *= self.size(axis);
      if (keepdim) result_sizes.push_back(1);
    } else {
      order.insert(kept++, axis);
      result_sizes.push_back(self.size(axis));
    }
  }
  rows = Reshape(Permute(self, order), {Product(result_sizes), row_size});
}

}  // namespace aoti::shim::cpu
