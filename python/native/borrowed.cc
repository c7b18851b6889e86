#include "python/native/borrowed.h"

#include <algorithm>
#include <optional>

#include "python/native/hooks.h"

namespace aoti::python {
namespace {

// For the buffer protocol's format of an element in this machine's order and alignment.
std::optional<uint8_t> TypeCodeOf(const char* format) {
  const bool is_complex = *format == 'Z';
  if (is_complex) ++format;
  if (format[0] == '\0' || format[1] != '\0') return std::nullopt;
  switch (*format) {
    case 'e':
    case 'f':
    case 'd':
      return is_complex ? kDLComplex : kDLFloat;
    case 'b':
    case 'h':
    case 'i':
    case 'l':
    case 'q':
      return kDLInt;
    case 'B':
    case 'H':
    case 'I':
    case 'L':
    case 'Q':
      return kDLUInt;
    case '?':
      return kDLBool;
    default:
      return std::nullopt;
  }
}

}  // namespace

bool Borrowed::Take(PyObject* value, const Library& library, PyObject* label) {
  const bool is_array = reinterpret_cast<PyObject*>(Py_TYPE(value)) == hooks.ndarray;
  if (is_array ? TakeBuffer(value) : TakeExchanged(value, library)) {
    owner_ = Ref::To(value);
    return true;
  }
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) return false;
  PyErr_Clear();
  owner_ = Ref(PyList_New(0));
  const Ref address = owner_ ? Call(hooks.borrow, value, label, owner_.get()) : Ref();
  if (!address) return false;
  tensor_ = static_cast<const DLManagedTensorVersioned*>(PyLong_AsVoidPtr(address.get()));
  return true;
}

bool Borrowed::TakeBuffer(PyObject* array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO) != 0) return false;
  const std::optional<uint8_t> code = TypeCodeOf(buffer.format);
  bool fits = code && buffer.ndim <= kMaxRank;
  for (int d = 0; fits && d < buffer.ndim; ++d) {
    sizes_[d] = buffer.shape[d];
    strides_[d] = buffer.strides[d] / buffer.itemsize;
    fits = buffer.strides[d] % buffer.itemsize == 0;
  }
  own_.flags = buffer.readonly != 0 ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  own_.dl_tensor = {.data = buffer.buf,
                    .device = {kDLCPU, 0},
                    .ndim = buffer.ndim,
                    .dtype = {code.value_or(0), static_cast<uint8_t>(buffer.itemsize * 8), 1},
                    .shape = sizes_.data(),
                    .strides = strides_.data()};
  // A reference to an array is all that its buffer is.
  PyBuffer_Release(&buffer);
  return fits;
}

bool Borrowed::TakeExchanged(PyObject* value, const Library& library) {
  DLTensor& tensor = own_.dl_tensor;
  if (!library.Describe(value, tensor) || tensor.ndim > kMaxRank) return false;
  // Another thread may reshape it once the GIL is released.
  std::copy_n(std::exchange(tensor.shape, sizes_.data()), tensor.ndim, sizes_.data());
  if (tensor.strides != nullptr) {
    std::copy_n(std::exchange(tensor.strides, strides_.data()), tensor.ndim, strides_.data());
  }
  return true;
}

bool Borrowed::Spans(const void* address) const {
  const DLTensor& tensor = tensor_->dl_tensor;
  int64_t least = 0;
  int64_t greatest = 0;
  for (int d = 0; d < tensor.ndim; ++d) {
    if (tensor.shape[d] == 0) return false;
    if (tensor.strides == nullptr) {
      greatest = (greatest + 1) * tensor.shape[d] - 1;
    } else {
      (tensor.strides[d] < 0 ? least : greatest) += (tensor.shape[d] - 1) * tensor.strides[d];
    }
  }
  const int64_t width = tensor.dtype.bits * tensor.dtype.lanes / 8;
  const auto offset =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) -
                           reinterpret_cast<uintptr_t>(tensor.data) - tensor.byte_offset);
  return offset >= least * width && offset < (greatest + 1) * width;
}

}  // namespace aoti::python
