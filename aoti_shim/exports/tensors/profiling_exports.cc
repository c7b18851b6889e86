// The hooks of a model that was compiled for PyTorch's profiler. That profiler is never attached
// here, so as in PyTorch without one, nothing is recorded and the handles have nothing to hold.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"

struct C10IValueOpaque {};
using C10IValueHandle = C10IValueOpaque*;
struct AtenRecordFunctionOpaque {};
using AtenRecordFunctionHandle = AtenRecordFunctionOpaque*;
struct IValueMapOpaque;
using IValueMapHandle = IValueMapOpaque*;

namespace aoti::shim {
namespace {

template <typename Opaque>
AOTITorchError NewToken(Opaque** out) {
  return Guard("record_function", [&] { *out = new Opaque; });
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_record_function_start, const char* /*name*/,
                   IValueMapHandle /*kwargs*/, const C10IValueHandle* /*inputs*/,
                   uint64_t /*input_count*/, AtenRecordFunctionHandle* out) {
  return NewToken(out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_record_function_end, AtenRecordFunctionHandle record) {
  delete record;
  return kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_int64_to_ivalue, int64_t /*value*/,
                   C10IValueHandle* out) {
  return NewToken(out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_str_to_ivalue, const char* /*text*/,
                   C10IValueHandle* out) {
  return NewToken(out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_strlist_to_ivalue, const char** /*texts*/,
                   int64_t /*count*/, C10IValueHandle* out) {
  return NewToken(out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_tensor_to_ivalue, AtenTensorHandle /*tensor*/,
                   C10IValueHandle* out) {
  return NewToken(out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_c10_value_object, C10IValueHandle value) {
  delete value;
  return kSuccess;
}

}  // namespace aoti::shim
