// Files of tensors and of tuning results, and the layout of frozen weights.
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

#include "aoti_shim/opaque/opaque_layout.h"
#include "aoti_shim/opaque/serialized_descriptor.h"
#include "base/fail.h"
#include "formats/archive/test_support.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/npz.h"
#include "formats/tensors/safetensors.h"
#include "formats/tensors/tensor_file.h"
#include "schemas/tuning_file.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

using schemas::TuningFile;
using shim::opaque::kKnownMetadataSizes;
using shim::opaque::OpaqueLayout;
using shim::opaque::SerializedDescriptor;

// The path of a file in memory that holds `bytes` until the next call.
std::string AsFile(std::string_view bytes) {
  static const int kFile = memfd_create("input", MFD_CLOEXEC);
  if (pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes) ||
      ftruncate(kFile, std::ssize(bytes)) != 0) {
    FailWithErrno("cannot write the input");
  }
  return Concat("/proc/self/fd/", kFile);
}

// Each format that can hold `tensor` must give it back.
void CheckRoundTrips(const TensorView& tensor) {
  const auto require_same = [&](const TensorView& read) {
    Require(io::TypeName(read) == io::TypeName(tensor) && io::BytesOf(read) == io::BytesOf(tensor),
            "a tensor is read as it was written");
  };
  const std::vector<io::NamedView> views = {{"t", tensor}};
  std::string file;
  const auto source = [&] { return ViewMemory(testing::BytesOf(file)); };
  if (Accepts([&] { file = io::EncodeNpz(views); })) {
    require_same(io::ReadNpz(source()).at(0).tensor);
  }
  if (Accepts([&] { file = io::EncodeSafetensors(views); })) {
    require_same(io::ReadSafetensors(*source()).at(0).tensor);
  }
}

bool CheckTensorFile(std::string_view input) {
  const std::string path = AsFile(input);
  std::vector<io::NamedTensor> tensors;
  if (!Accepts([&] { tensors = io::ReadTensorFile(path); })) return false;
  for (const auto& [name, tensor] : tensors) {
    Require(tensor.is_contiguous(), "a tensor from a file is contiguous");
    Require(tensor.dtype() != DType::kBool ||
                std::ranges::all_of(io::BytesOf(tensor), [](uint8_t byte) { return byte <= 1; }),
            "a bool is 0 or 1");
    CheckRoundTrips(tensor);
  }
  return true;
}

Strings TensorFileSeeds() {
  const Tensor matrix = Tensor::Borrow(DType::kFloat32, "abcdefghijklmnopqrstuvwx", {2, 3});
  const Tensor flag = Tensor::Borrow(DType::kBool, "\1", {});
  const Tensor empty = Tensor::Empty(DType::kComplex64, {3, 0});
  const std::vector<io::NamedView> views = {{"matrix", matrix}, {"flag", flag}, {"empty", empty}};
  std::string foreign = io::EncodeNpy(matrix);
  foreign.replace(foreign.find("False"), 5, "True ");
  foreign.replace(foreign.find('<'), 1, ">");
  return {io::EncodeNpy(matrix),
          io::EncodeNpy(empty),
          foreign,
          io::EncodeNpz(views),
          testing::MakeZip({{"a.npy", foreign}}, {.deflate = true}),
          io::EncodeSafetensors(views)};
}

TuningFile ReadTuning(std::string_view file) {
  return schemas::ReadTuningFile(*ViewMemory(testing::BytesOf(file)));
}

// The input is a file without its checksum, which would stop every mutation.
bool CheckTuningFile(std::string_view input) {
  const uint32_t checksum = libdeflate_crc32(0, input.data(), input.size());
  const std::string file = Concat(input, io::LittleEndian(checksum, sizeof(checksum)));
  TuningFile tuning;
  if (!Accepts([&] { tuning = ReadTuning(file); })) return false;
  Require(ReadTuning(schemas::WriteTuningFile(tuning)) == tuning, "it is read as it was written");
  return true;
}

Strings TuningFileSeeds() {
  const TuningFile tuned = {
      .processor = {"GenuineIntel family 6 model 143", {"avx2", "fma"}},
      .choices = {{"mm", {8, -1, 64}, 2, "packed"}, {"convolution", {}, 1, "direct"}}};
  Strings seeds = {schemas::WriteTuningFile({}), schemas::WriteTuningFile(tuned)};
  for (std::string& seed : seeds) seed.resize(seed.size() - sizeof(uint32_t));
  return seeds;
}

// Unblocks the numbers 0, 1, 2, ..., of which none may come out twice.
template <typename Element>
void CheckUnblock(const OpaqueLayout& layout, size_t count) {
  std::vector<Element> blocked(layout.blocked_bytes() / sizeof(Element));
  std::iota(blocked.begin(), blocked.end(), Element{0});
  std::vector<Element> plain(count);
  layout.Unblock(blocked.data(), plain.data());
  std::vector<bool> seen(blocked.size());
  for (const Element index : plain) {
    Require(index < seen.size() && !seen[index], "each element has a blocked one of its own");
    seen[index] = true;
  }
}

// The weight is declared as the descriptor has it, since any other is refused early.
bool CheckOpaqueLayout(std::string_view input) {
  std::vector<uint8_t> metadata(input.begin(), input.end());
  SerializedDescriptor desc{};
  int32_t groups = 1;
  if (metadata.size() >= sizeof(desc)) {
    metadata.resize(kKnownMetadataSizes[metadata.size() < kKnownMetadataSizes[1] ? 0 : 1]);
    std::memcpy(&desc, metadata.data(), sizeof(desc));
    std::memcpy(&groups, &metadata[metadata.size() - sizeof(groups)], sizeof(groups));
  }
  const int32_t rank = desc.rank();
  std::vector<int64_t> sizes(desc.sizes.begin(), desc.sizes.begin() + rank);
  if (groups != 1 && rank > 1 && !__builtin_mul_overflow(sizes[0], sizes[1], &sizes[1])) {
    sizes.erase(sizes.begin());
  }
  const DType dtype = desc.data_type == 2   ? DType::kBFloat16
                      : desc.data_type == 5 ? DType::kInt8
                                            : DType::kFloat32;

  std::optional<OpaqueLayout> layout;
  if (!Accepts([&] { layout.emplace(metadata, dtype, sizes); })) return false;
  const size_t bytes = io::ByteCount(dtype, sizes);
  Require(bytes <= layout->blocked_bytes(), "the plain elements fit where the blocked ones were");
  // Few enough that an element can hold its own index.
  const size_t width = ElementSize(dtype);
  if (layout->blocked_bytes() <= (width == 1 ? 256 : 16384)) {
    (width == 1   ? CheckUnblock<uint8_t>
     : width == 2 ? CheckUnblock<uint16_t>
                  : CheckUnblock<uint32_t>)(*layout, bytes / width);
  }
  return true;
}

std::string Metadata(SerializedDescriptor desc, int32_t groups, size_t size) {
  desc.format = SerializedDescriptor::kBlockedFormat;
  std::string bytes(reinterpret_cast<const char*>(&desc), sizeof(desc));
  bytes.resize(size - sizeof(groups));
  return bytes + io::LittleEndian(groups, sizeof(groups));
}

Strings OpaqueLayoutSeeds() {
  // In oneDNN's notation, OIhw2i4o2i and Goiw4g.
  const SerializedDescriptor filters = {.rank_and_padding = {4, 0},
                                        .sizes = {5, 6, 3, 2},
                                        .data_type = 3,
                                        .padded_sizes = {8, 8, 3, 2},
                                        .strides = {192, 96, 32, 16},
                                        .block_count = 3,
                                        .block_sizes = {2, 4, 2},
                                        .block_axes = {1, 0, 1}};
  const SerializedDescriptor grouped = {.rank_and_padding = {1, 4},
                                        .sizes = {6, 2, 1, 3},
                                        .data_type = 5,
                                        .padded_sizes = {8, 2, 1, 3},
                                        .strides = {24, 12, 12, 4},
                                        .block_count = 1,
                                        .block_sizes = {4}};
  return {Metadata(filters, 1, kKnownMetadataSizes[1]),
          Metadata(grouped, 6, kKnownMetadataSizes[0])};
}

}  // namespace

Target TensorFileTarget() {
  return {"tensor_file",
          CheckTensorFile,
          TensorFileSeeds,
          {"'>c8'",
           "'|b1'",
           "'<f2'",
           "'<U4'",
           "'|O'",
           "True",
           "0, ",
           "1, ",
           "-1",
           "L",
           "9223372036854775807",
           "4294967296",
           "\"BF16\"",
           "\"BOOL\"",
           "\"U8\"",
           R"("__metadata__":{},)",
           "PK\6\6",
           "PK\6\7",
           "/data.pkl",
           "data/aotinductor/"}};
}

Target TuningFileTarget() { return {"tuning_file", CheckTuningFile, TuningFileSeeds, {}}; }

Target OpaqueLayoutTarget() { return {"opaque_layout", CheckOpaqueLayout, OpaqueLayoutSeeds, {}}; }

}  // namespace aoti::fuzz
