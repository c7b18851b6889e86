// Functions that change the view that a handle holds.

#include <cstdint>
#include <optional>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/shape/resize.h"

namespace aoti::shim {
namespace {

std::optional<MemoryFormat> FormatOf(const int32_t* code) {
  return code != nullptr ? std::optional(static_cast<MemoryFormat>(*code)) : std::nullopt;
}

}  // namespace

AOTI_SHIM_OP(aoti_torch_cpu_resize_,
             "aten::resize_(Tensor(a!) self, SymInt[] size, *, MemoryFormat? memory_format=None) "
             "-> Tensor(a!)",
             AtenTensorHandle self, const int64_t* sizes, int64_t rank, int32_t* memory_format) {
  return Guard("resize_", [&] {
    cpu::ResizeInPlace(Unwrap(self), Decode(IntList{sizes, rank}), FormatOf(memory_format));
  });
}

AOTI_SHIM_OP(aoti_torch_cpu_resize_as_,
             "aten::resize_as_(Tensor(a!) self, Tensor the_template, *, MemoryFormat? "
             "memory_format=None) -> Tensor(a!)",
             AtenTensorHandle self, AtenTensorHandle other, int32_t* memory_format) {
  return Guard("resize_as_",
               [&] { cpu::ResizeAsInPlace(Unwrap(self), Unwrap(other), FormatOf(memory_format)); });
}

AOTI_SHIM_OP(aoti_torch_cpu_set__source_Tensor,
             "aten::set_.source_Tensor(Tensor(a!) self, Tensor source) -> Tensor(a!)",
             AtenTensorHandle self, AtenTensorHandle source) {
  return CallOp("set_", cpu::SetSource, Returns(), Out{self}, source);
}

}  // namespace aoti::shim
