#include "aoti_shim/cpu/shape/resize.h"

#include <algorithm>
#include <cstdint>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"

namespace aoti::shim::cpu {

void ResizeInPlace(Tensor& self, IntSpan sizes, std::optional<MemoryFormat> format) {
  Require(format != MemoryFormat::kPreserve, "there is no memory format to preserve");
  if (!format && self.sizes() == sizes) return;
  const Dims strides = DenseStrides(sizes, format.value_or(MemoryFormat::kContiguous));
  const int64_t needed = SpannedBytes(sizes, strides, self.element_size()) / self.element_size();
  const int64_t available = std::max<int64_t>(
      static_cast<int64_t>(self.storage().nbytes()) / self.element_size() - self.offset(), 0);
  if (needed <= available) {
    self = self.AsStrided(sizes, strides, self.offset());
    return;
  }
  const Tensor grown = Tensor::EmptyStrided(self.dtype(), sizes, strides, self.device());
  Copy(grown.AsStrided({available}, {1}, 0), self.AsStrided({available}, {1}, self.offset()));
  Zero(grown.AsStrided({needed - available}, {1}, available));
  self = grown;
}

void ResizeAsInPlace(Tensor& self, const Tensor& other, std::optional<MemoryFormat> format) {
  if (format == MemoryFormat::kPreserve) format = other.suggest_memory_format();
  ResizeInPlace(self, other.sizes(), format);
}

void SetSource(Tensor& self, const Tensor& source) {
  Require(source.dtype() == self.dtype(), "the source must have the dtype of ", self, ", got ",
          source);
  self = source;
}

}  // namespace aoti::shim::cpu
