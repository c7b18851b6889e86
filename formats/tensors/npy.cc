#include "formats/tensors/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/dtype_codes.h"

namespace aoti::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;  // After the two version bytes.
constexpr size_t kDataAlignment = 64;
constexpr size_t kMaxHeaderBytes = UINT16_MAX;
constexpr size_t kMaxDataOffset = kLengthOffset + 4 + kMaxHeaderBytes;

struct Header {
  std::string_view descr;
  bool fortran_order = false;
  std::vector<int64_t> shape;
};

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header Parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<std::vector<int64_t>> shape;
    Expect("{");
    while (!Accept("}")) {
      const std::string_view key = String();
      Expect(":");
      if (key == "descr") {
        if (Accept("[")) {
          Fail(ErrorCode::kUnsupported, "holds a structured array; save each field on its own");
        }
        descr = String();
      } else if (key == "fortran_order") {
        fortran_order = Boolean();
      } else if (key == "shape") {
        shape = Tuple();
      } else {
        Damaged("descr, fortran_order or shape");
      }
      Accept(",");
    }
    if (!descr || !fortran_order || !shape) Damaged("descr, fortran_order and shape");
    return {*descr, *fortran_order, *shape};
  }

 private:
  [[noreturn]] static void Damaged(std::string_view expected) {
    Fail(ErrorCode::kBadFormat, "damaged .npy header: expected ", expected);
  }

  void SkipSpace() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool Accept(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) Damaged(token);
  }

  std::string_view String() {
    const bool single_quoted = Accept("'");
    if (!single_quoted && !Accept("\"")) Damaged("a string");
    const size_t end = rest_.find(single_quoted ? '\'' : '"');
    if (end == std::string_view::npos) Damaged("a closing quote");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool Boolean() {
    if (Accept("True")) return true;
    if (!Accept("False")) Damaged("True or False");
    return false;
  }

  std::vector<int64_t> Tuple() {
    std::vector<int64_t> sizes;
    Expect("(");
    while (!Accept(")")) {
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), sizes.emplace_back());
      if (error != std::errc()) Damaged("a size");
      rest_ = {end, rest_.end()};
      Accept("L");  // Python 2's long integers.
      Accept(",");
    }
    return sizes;
  }

  std::string_view rest_;
};

DType ParseDescr(std::string_view descr) {
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  if (const std::optional<DType> dtype = DTypeFromCode(DTypeSpelling::kNumPy, code)) return *dtype;
  if (code.starts_with('O')) {
    Fail(ErrorCode::kUnsupported, "holds pickled Python objects; save an array of numbers");
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    Fail(ErrorCode::kUnsupported, "holds strings; save an array of numbers");
  }
  Fail(ErrorCode::kUnsupported, "NumPy type '", descr, "' is not a PyTorch dtype",
       code.starts_with('V') ? "; save bfloat16 and float8 as .safetensors" : "");
}

void SwapByteOrder(const MutableTensorView& dense) {
  const bool is_complex = ToDLPack(dense.dtype()).code == kDLComplex;
  const size_t width = ElementSize(dense.dtype()) / (is_complex ? 2 : 1);
  auto* bytes = static_cast<char*>(dense.mutable_raw_data());
  const size_t size = BytesOf(dense).size();
  for (size_t at = 0; at < size; at += width) std::reverse(bytes + at, bytes + at + width);
}

// A row-major copy of a tensor whose memory is in column-major order.
Tensor FromFortranOrder(const TensorView& tensor) {
  std::vector<int64_t> strides;
  int64_t stride = 1;
  for (const int64_t size : tensor.sizes()) {
    strides.push_back(stride);
    stride *= size;
  }
  return DenseCopy(Tensor::Borrow(tensor.dtype(), tensor.raw_data(), tensor.sizes(), strides));
}

// Removes the next `count` bytes of the header from `bytes`.
std::string_view Take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) Fail(ErrorCode::kBadFormat, "truncated in its .npy header");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// Removes the header from `bytes`, into which the result points.
Header TakeHeader(std::string_view& bytes) {
  if (!LooksLikeNpy(bytes)) Fail(ErrorCode::kBadFormat, "it is damaged, or not a .npy array");
  const int version = static_cast<unsigned char>(Take(bytes, kLengthOffset)[kMagic.size()]);
  if (version < 1 || version > 3) {
    Fail(ErrorCode::kUnsupported, "expected .npy version 1, 2 or 3, found ", version);
  }
  const size_t size = ReadLittleEndian(Take(bytes, version == 1 ? 2 : 4));
  if (size > kMaxHeaderBytes) {
    Fail(ErrorCode::kBadFormat, "expected a .npy header of at most ", kMaxHeaderBytes,
         " bytes, found ", size);
  }
  return HeaderParser(Take(bytes, size)).Parse();
}

}  // namespace

bool LooksLikeNpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

Tensor ReadNpy(const formats::Member& file) {
  std::string head(std::min<uint64_t>(file.size(), kMaxDataOffset), '\0');
  const std::span<std::byte> head_bytes = std::as_writable_bytes(std::span(head));
  file.Read(0, head_bytes);
  std::string_view rest = head;
  Header header;
  Tensor tensor;
  try {
    header = TakeHeader(rest);
    tensor = TensorForBytes(ParseDescr(header.descr), header.shape,
                            file.size() - (head.size() - rest.size()));
  } catch (...) {
    // A wrong checksum is the better explanation, where it is quickly had.
    constexpr uint64_t kQuickBytes = uint64_t{64} << 20;
    if (file.size() <= kQuickBytes) file.Verify();
    RethrowWithContext(file.name());
  }
  // The header is read again, as the checksum covers it.
  file.ReadInto(std::array{head_bytes.first(head.size() - rest.size()), WritableBytesOf(tensor)});
  NormalizeBools(tensor);
  if (header.descr.starts_with('>')) SwapByteOrder(tensor);
  if (header.fortran_order) return FromFortranOrder(tensor);
  return tensor;
}

std::string EncodeNpy(const TensorView& tensor) {
  std::string header =
      Concat("{'descr': '", ElementSize(tensor.dtype()) == 1 ? '|' : '<',
             CodeOf(DTypeSpelling::kNumPy, tensor.dtype()), "', 'fortran_order': False, 'shape': (",
             Join(tensor.sizes()), tensor.rank() == 1 ? ",), }" : "), }");
  const size_t version = header.size() + kDataAlignment <= UINT16_MAX ? 1 : 2;
  const size_t length_width = 2 * version;
  while ((kLengthOffset + length_width + header.size() + 1) % kDataAlignment != 0) header += ' ';
  header += '\n';
  return Concat(kMagic, LittleEndian(version, 2), LittleEndian(header.size(), length_width), header,
                BytesOf(Dense(tensor)));
}

}  // namespace aoti::io
