// Recordings of op calls.

#include <aoti/op.h>
#include <libdeflate.h>

#include <array>
#include <span>
#include <vector>

#include "formats/tensors/dense.h"
#include "schemas/recording.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

// Each two parts of the input are a frame's buffer and its tensors' memory. Sizes and the buffers'
// checksums are added here, as no mutation would find them.
std::string Frames(std::string_view input) {
  const std::vector<std::string_view> parts = SplitParts(input);
  std::string file;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view part = parts[i];
    if (i % 2 == 0) file += io::LittleEndian(part.size(), sizeof(uint32_t));
    file += part;
    if (i % 2 == 0) {
      file += io::LittleEndian(libdeflate_crc32(0, part.data(), part.size()), sizeof(uint32_t));
    }
  }
  return file;
}

bool CheckRecording(std::string_view input) {
  const std::string bytes = Frames(input);
  const auto file = ViewMemory(std::as_bytes(std::span(bytes)));
  schemas::Recording recording;
  if (!Accepts([&] { recording = schemas::ReadRecording(*file); })) return false;
  const auto check = [&](const std::vector<schemas::StoredTensor>& tensors) {
    for (const schemas::StoredTensor& tensor : tensors) {
      Require(tensor.offset + tensor.bytes <= bytes.size(), "a tensor lies within the file");
      std::vector<std::byte> memory(tensor.bytes);
      Accepts([&] { tensor.Read(*file, memory); });
    }
  };
  for (const schemas::RecordedCall& call : recording.calls) {
    check(call.tensors);
    if (!call.outcome) continue;
    check(call.outcome->result_tensors);
    check(call.outcome->written_tensors);
    Require(call.outcome->written.size() == call.outcome->written_tensors.size(),
            "each written tensor has its value");
  }
  return recording.is_complete;
}

std::string Seed(const std::vector<schemas::EncodedFrame>& frames) {
  Strings parts;
  for (const schemas::EncodedFrame& frame : frames) {
    parts.push_back(frame.head.substr(sizeof(uint32_t), frame.head.size() - 2 * sizeof(uint32_t)));
    std::string& memory = parts.emplace_back();
    for (const std::string_view tensor : frame.tensors) memory += tensor;
  }
  return JoinParts(parts);
}

Strings RecordingSeeds() {
  std::array<float, 6> elements = {1, 2, 3, 4, 5, 6};
  const Tensor matrix = Tensor::Borrow(elements.data(), {2, 2}, {1, 3});
  DLManagedTensorVersioned description = matrix.dlpack();
  const AotiValue tensor = detail::TensorValue(&description);
  const std::array<AotiValue, 2> items = {tensor, {}};
  const std::array<int64_t, 2> sizes = {2, -1};
  const auto arguments = std::to_array<AotiValue>({
      tensor,
      {AOTI_VALUE_LIST, 2, {.items = items.data()}},
      {AOTI_VALUE_INT_LIST, 2, {.integers = sizes.data()}},
      {AOTI_VALUE_FLOAT, 0, {.real = 0.5}},
      {AOTI_VALUE_STRING, 4, {.string = "mean"}},
      {AOTI_VALUE_DTYPE, 0, {.integer = AOTI_DTYPE_INT8}},
  });
  const std::array names = {"x", "others", "sizes", "alpha", "mode", "dtype"};
  const auto results = std::to_array<AotiValue>({tensor,
                                                 {},
                                                 {AOTI_VALUE_INT, 0, {.integer = 7}},
                                                 {AOTI_VALUE_LIST, 1, {.items = items.data()}}});
  return {Seed({schemas::EncodeEnd()}),
          Seed({schemas::EncodeCall({1, 0}, "demo::op", "buf0", names, arguments),
                schemas::EncodeCall({2, 0}, "demo::other", "buf1", {}, {}),
                schemas::EncodeFailure({2, 0}, "it failed"),
                schemas::EncodeOutcome({1, 0}, arguments, results), schemas::EncodeEnd()})};
}

}  // namespace

Target RecordingTarget() { return {"recording", CheckRecording, RecordingSeeds, {}}; }

}  // namespace aoti::fuzz
