#include "formats/tensors/elements.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/fail.h"
#include "base/small_float.h"
#include "formats/tensors/dense.h"

namespace aoti::io {
namespace {

using Reader = std::complex<double> (*)(const char*);

template <typename T>
std::complex<double> Read(const char* element) {
  T value;
  std::memcpy(&value, element, sizeof(T));
  if constexpr (std::is_same_v<T, std::complex<double>>) {
    return value;
  } else if constexpr (IsComplex(kDTypeOf<T>)) {
    const std::complex<float> parts = value;
    return parts;
  } else {
    return static_cast<double>(value);
  }
}

Reader ReaderFor(DType dtype) {
  if (KindOf(dtype) == NumberKind::kPacked) return Read<uint8_t>;
  return VisitDType(dtype, []<typename T>() -> Reader { return Read<T>; });
}

bool IsSigned(DType dtype) { return ToDLPack(dtype).code == kDLInt; }

int64_t ReadSigned(std::string_view bytes) {
  const size_t unused_bits = 64 - (8 * bytes.size());
  return static_cast<int64_t>(ReadLittleEndian(bytes) << unused_bits) >> unused_bits;
}

}  // namespace

std::vector<int64_t> Unflatten(size_t position, Span<int64_t> sizes) {
  std::vector<int64_t> index(sizes.size());
  auto rest = static_cast<int64_t>(position);
  for (size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis])
    index[axis] = rest % sizes[axis];
  return index;
}

NumberKind KindOf(DType dtype) {
  if (ToDLPack(dtype).lanes != 1) return NumberKind::kPacked;
  if (IsComplex(dtype)) return NumberKind::kComplex;
  return IsFloating(dtype) ? NumberKind::kReal : NumberKind::kInteger;
}

std::string FormatNumber(double number, int digits) {
  if (std::isnan(number)) return "nan";  // Whatever its sign bit.
  std::array<char, 64> text{};
  const std::to_chars_result result = std::to_chars(text.data(), text.data() + text.size(), number,
                                                    std::chars_format::general, digits);
  return {text.data(), result.ptr};
}

Elements::Elements(const TensorView& tensor)
    : dense_(Dense(tensor)),
      bytes_(BytesOf(dense_)),
      size_(static_cast<size_t>(tensor.numel())),
      width_(ElementSize(tensor.dtype())),
      read_(ReaderFor(tensor.dtype())) {}

std::string Elements::Text(size_t i, int digits) const {
  const DType dtype = dense_.dtype();
  const std::complex<double> value = Value(i);
  if (dtype == DType::kBool) return value.real() != 0 ? "true" : "false";
  if (KindOf(dtype) == NumberKind::kReal) return FormatNumber(value.real(), digits);
  if (KindOf(dtype) == NumberKind::kComplex) {
    return Concat(FormatNumber(value.real(), digits), value.imag() < 0 ? '-' : '+',
                  FormatNumber(std::abs(value.imag()), digits), 'j');
  }
  return IsSigned(dtype) ? Concat(ReadSigned(Bytes(i))) : Concat(ReadLittleEndian(Bytes(i)));
}

bool Elements::Less(size_t i, size_t j) const {
  const double left = Value(i).real();
  const double right = Value(j).real();
  if (left != right || width_ < sizeof(int64_t)) return left < right;
  // Two different 64-bit integers can round to one double.
  if (dense_.dtype() == DType::kInt64) return ReadSigned(Bytes(i)) < ReadSigned(Bytes(j));
  return dense_.dtype() == DType::kUInt64 &&
         ReadLittleEndian(Bytes(i)) < ReadLittleEndian(Bytes(j));
}

}  // namespace aoti::io
