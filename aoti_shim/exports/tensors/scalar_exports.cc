// Moves single numbers into and out of tensors.

#include <complex>
#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "base/small_float.h"

namespace aoti::shim {

// A complex number as PyTorch passes it: two reals in a trivial struct.
template <typename Real>
struct ComplexArgument {
  operator std::complex<Real>() const { return {real, imag}; }

  Real real;
  Real imag;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define AOTI_SHIM_ITEM(name, T)                                                                  \
  AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_item_##name, AtenTensorHandle tensor, T* out) { \
    return GuardUnlessStopped("item", [&] { *out = Item<T>(Unwrap(tensor)); });                  \
  }

#define AOTI_SHIM_SCALAR_TO_TENSOR(name, T, Argument)                                    \
  AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_scalar_to_tensor_##name, Argument value, \
                     AtenTensorHandle* out) {                                            \
    return Guard("scalar_to_tensor", [&] { *out = NewHandle(ScalarTensor<T>(value)); }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define AOTI_SHIM_SCALAR(name, T) \
  AOTI_SHIM_ITEM(name, T)         \
  AOTI_SHIM_SCALAR_TO_TENSOR(name, T, T)

AOTI_SHIM_SCALAR(bool, bool)
AOTI_SHIM_SCALAR(int8, int8_t)
AOTI_SHIM_SCALAR(int16, int16_t)
AOTI_SHIM_SCALAR(int32, int32_t)
AOTI_SHIM_SCALAR(int64, int64_t)
AOTI_SHIM_SCALAR(uint8, uint8_t)
AOTI_SHIM_SCALAR(uint16, uint16_t)
AOTI_SHIM_SCALAR(uint32, uint32_t)
AOTI_SHIM_SCALAR(uint64, uint64_t)
AOTI_SHIM_SCALAR(float32, float)
AOTI_SHIM_SCALAR(float64, double)

AOTI_SHIM_ITEM(float16, Half)
AOTI_SHIM_ITEM(bfloat16, BFloat16)
AOTI_SHIM_ITEM(complex64, std::complex<float>)

AOTI_SHIM_SCALAR_TO_TENSOR(complex64, std::complex<float>, ComplexArgument<float>)
AOTI_SHIM_SCALAR_TO_TENSOR(complex128, std::complex<double>, ComplexArgument<double>)

}  // namespace aoti::shim
