// Operators that put a new tensor together.

#include <cstdint>
#include <optional>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/factory/window.h"
#include "aoti_shim/cpu/shape/cat.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {
namespace {

// Ordinary zeros serve for PyTorch's tensor without storage.
Tensor ZeroTensor(IntSpan sizes, std::optional<DType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory) {
  return cpu::ZeroInPlace(cpu::Empty(sizes, dtype, layout, device, pin_memory, std::nullopt));
}

}  // namespace

AOTI_SHIM_OP(aoti_torch_cpu_cat, "aten::cat(Tensor[] tensors, int dim=0) -> Tensor",
             const AtenTensorHandle* tensors, int64_t tensors_len, int64_t dim,
             AtenTensorHandle* out) {
  return CallOp("cat", cpu::Cat, Returns(out), Operands{tensors, tensors_len}, dim);
}

AOTI_SHIM_OP(aoti_torch_cpu_hann_window,
             "aten::hann_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, "
             "Device? device=None, bool? pin_memory=None) -> Tensor",
             int64_t window_length, int32_t* dtype, int32_t* layout, int32_t* device,
             int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  return CallOp("hann_window", cpu::HannWindow, Returns(out), window_length,
                OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_OP(aoti_torch_cpu__efficientzerotensor,
             "aten::_efficientzerotensor(SymInt[] size, *, ScalarType? dtype=None, Layout? "
             "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             const int64_t* size, int64_t size_len, int32_t* dtype, int32_t* layout,
             int32_t* device, int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  return CallOp("_efficientzerotensor", ZeroTensor, Returns(out), IntList{size, size_len},
                OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

}  // namespace aoti::shim
