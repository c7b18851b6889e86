// Writes and reads recordings of op calls, in the form of recording.fbs.
#pragma once

#include <aoti/c/plugin.h>
#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_source.h"
#include "schemas/op_calls.h"

namespace aoti::schemas {

inline constexpr uint32_t kRecordingVersion = 1;
inline constexpr size_t kMaxFrameBytes = size_t{16} << 20;  // Without its tensors' memory.

struct CallId {
  auto operator<=>(const CallId&) const = default;

  uint64_t run = 0;
  uint64_t index = 0;
};

// To be written in this order. It borrows the tensors' memory.
struct EncodedFrame {
  std::string head;
  std::vector<std::string_view> tensors;
};

// Tensors must be on the host, with no negative stride. Throws for a frame over the limit.
EncodedFrame EncodeCall(CallId id, std::string_view op, std::string_view node,
                        std::span<const char* const> names, std::span<const AotiValue> arguments);
EncodedFrame EncodeOutcome(CallId id, std::span<const AotiValue> arguments,
                           std::span<const AotiValue> results);
EncodedFrame EncodeFailure(CallId id, std::string_view error);
EncodedFrame EncodeEnd();

// How many bytes lie from the first element to the end of the last. Throws kBadFormat for a
// negative size or stride, and for an overflow.
uint64_t ReachInBytes(DType dtype, std::span<const int64_t> sizes,
                      std::span<const int64_t> strides);

// A tensor whose memory is still in the file, which is known to be long enough.
struct StoredTensor {
  // Fills `memory`, which has `bytes` bytes. Throws kBadFormat if they are damaged.
  void Read(const ByteSource& file, std::span<std::byte> memory) const;

  DType dtype;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  uint64_t offset;
  uint64_t bytes;
  uint32_t checksum;
};

struct RecordedOutcome {
  std::optional<std::string> error;  // If so, the rest is empty.
  // Each is kNone, kInt, kTensor or kTensors.
  std::vector<const fb::Argument*> results;
  std::vector<StoredTensor> result_tensors;
  // Positions in the call's `tensors`, and what each held afterwards.
  std::vector<size_t> written;
  std::vector<StoredTensor> written_tensors;
};

struct RecordedCall {
  CallId id;
  const fb::Node* node;                    // Verified as by VerifyOpCalls.
  std::vector<StoredTensor> tensors;       // One for each name in the node's inputs.
  std::optional<RecordedOutcome> outcome;  // Empty if the recording ended first.
};

struct Recording {
  std::vector<RecordedCall> calls;  // In the order in which they began.
  bool is_complete = false;         // Otherwise the file ends early, and these are its whole calls.
  std::vector<std::vector<uint8_t>> buffers;  // What the calls point into.
};

// Verifies all but the tensors' memory. Throws kBadFormat, or kUnsupported for another version.
Recording ReadRecording(const ByteSource& file);

}  // namespace aoti::schemas
