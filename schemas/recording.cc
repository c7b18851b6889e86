#include "schemas/recording.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "base/limits.h"
#include "schemas/flat_buffer.h"
#include "schemas/recording_generated.h"

namespace aoti::schemas {
namespace {

using Kind = fb::ArgumentKind;

constexpr ErrorCode kBad = ErrorCode::kBadFormat;
constexpr size_t kWordBytes = sizeof(uint32_t);

uint32_t ReadWord(const ByteSource& file, uint64_t offset) {
  uint32_t word = 0;
  file.Read(offset, std::as_writable_bytes(std::span(&word, 1)));
  return flatbuffers::EndianScalar(word);
}

std::vector<int64_t> CopyDims(const flatbuffers::Vector<int64_t>& numbers) {
  if (numbers.size() > kMaxRank) Fail(kBad, "a tensor has ", numbers.size(), " dimensions");
  return CopyNumbers(numbers);
}

const fb::Frame& VerifyFrame(std::span<const uint8_t> buffer) {
  const auto* frame = VerifyVersioned<fb::Frame>(buffer, fb::FrameIdentifier(), kRecordingVersion);
  if (frame == nullptr) Fail(kBad, "its structure is not that of a frame");
  return *frame;
}

// Returns how many tensors the verified `arguments` name. Tables may share a value, so this
// also refuses those whose values would be larger, once copied, than the `limit` of their buffer.
size_t CountTensors(const flatbuffers::Vector<flatbuffers::Offset<fb::Argument>>& arguments,
                    size_t limit) {
  size_t bytes = 0;
  const auto spend = [&](size_t more) {
    bytes += more;
    if (bytes > limit) Fail(kBad, "its values are larger than the frame");
  };
  size_t count = 0;
  for (const fb::Argument* argument : arguments) {
    spend(SizeOf(argument->name()) + CountValues(*argument));
    for (size_t i = 0; i < SizeOf(argument->strings()); ++i)
      spend(argument->strings()->Get(i)->size());
    const Kind kind = argument->kind();
    if (kind != Kind::kTensor && kind != Kind::kTensors && kind != Kind::kOptionalTensor &&
        kind != Kind::kOptionalTensors) {
      continue;
    }
    for (const flatbuffers::String* name : *argument->tensors()) count += name->empty() ? 0 : 1;
  }
  return count;
}

class Reader {
 public:
  explicit Reader(const ByteSource& file) : file_(file) {}

  Recording Read() && {
    constexpr size_t kIdentifierOffset = 2 * kWordBytes;
    std::array<char, kIdentifierOffset + flatbuffers::kFileIdentifierLength> head{};
    if (file_.size() >= head.size()) file_.Read(0, std::as_writable_bytes(std::span(head)));
    if (!fb::FrameBufferHasIdentifier(&head[kWordBytes])) {
      Fail(kBad, "it is damaged, or not a recording; make one with 'aoti run --record FILE'");
    }
    for (bool more = true; more;) {
      const uint64_t start = position_;
      try {
        more = ReadFrame();
      } catch (const Error& error) {
        if (error.code() != kBad) throw;
        RethrowWithContext(Concat("it is damaged in the frame at byte ", start));
      }
    }
    return std::move(recording_);
  }

 private:
  uint64_t left() const { return file_.size() - position_; }

  // False after the last frame, and where the file ends within one.
  bool ReadFrame() {
    if (left() < 2 * kWordBytes) return false;
    const size_t size = ReadWord(file_, position_);
    if (size > kMaxFrameBytes)
      Fail(kBad, "expected at most ", kMaxFrameBytes, " bytes, found ", size);
    if (left() - 2 * kWordBytes < size) return false;
    std::vector<uint8_t>& buffer = recording_.buffers.emplace_back(size);
    file_.Read(position_ + kWordBytes, std::as_writable_bytes(std::span(buffer)));
    position_ += size + 2 * kWordBytes;
    if (libdeflate_crc32(0, buffer.data(), size) != ReadWord(file_, position_ - kWordBytes)) {
      Fail(kBad, "its checksum does not match");
    }

    const fb::Frame& frame = VerifyFrame(buffer);
    std::vector<StoredTensor> tensors;
    size_t described = 0;  // Entries may share a table, which a frame of ours never has them do.
    for (size_t i = 0; i < SizeOf(frame.tensors()); ++i) {
      tensors.push_back(Locate(*frame.tensors()->Get(i)));
      described += (tensors.back().sizes.size() + 1) * 2 * sizeof(int64_t);
      if (described > size) Fail(kBad, "its tensors' sizes are larger than the frame");
      if (tensors.back().bytes > left()) return false;
      position_ += tensors.back().bytes;
    }
    if (frame.is_end()) {
      if (left() > 0) Fail(kBad, left(), " bytes follow the end");
      recording_.is_complete = true;
      return false;
    }
    frame.call() != nullptr ? AddCall(frame, size, std::move(tensors))
                            : AddOutcome(frame, size, std::move(tensors));
    return true;
  }

  StoredTensor Locate(const fb::Tensor& tensor) const {
    StoredTensor stored = {static_cast<DType>(tensor.dtype()),
                           CopyDims(*tensor.sizes()),
                           CopyDims(*tensor.strides()),
                           position_,
                           0,
                           tensor.checksum()};
    stored.bytes = ReachInBytes(stored.dtype, stored.sizes, stored.strides);
    return stored;
  }

  void AddCall(const fb::Frame& frame, size_t size, std::vector<StoredTensor> tensors) {
    VerifyNode(*frame.call());
    RequireCount(tensors, CountTensors(*frame.call()->inputs(), size));
    const CallId id = {frame.run(), frame.index()};
    if (!open_calls_.emplace(id, recording_.calls.size()).second)
      Fail(kBad, "its call is repeated");
    recording_.calls.push_back({id, frame.call(), std::move(tensors), std::nullopt});
  }

  void AddOutcome(const fb::Frame& frame, size_t size, std::vector<StoredTensor> tensors) {
    const auto open = open_calls_.extract({frame.run(), frame.index()});
    if (open.empty()) Fail(kBad, "it is the outcome of no call");
    RecordedCall& call = recording_.calls[open.mapped()];
    RecordedOutcome& outcome = call.outcome.emplace();
    if (frame.error() != nullptr) {
      outcome.error = frame.error()->str();
      return;
    }
    if (frame.results() == nullptr || frame.written() == nullptr) Fail(kBad, "it has no results");
    for (const fb::Argument* result : *frame.results()) {
      VerifyArgument(*result);
      constexpr std::array kKinds = {Kind::kNone, Kind::kInt, Kind::kTensor, Kind::kTensors};
      if (std::ranges::count(kKinds, result->kind()) == 0) {
        Fail(kBad, "a result has the kind ", TagName(result->kind()));
      }
      outcome.results.push_back(result);
    }
    for (const uint32_t position : *frame.written()) {
      if (position >= call.tensors.size()) Fail(kBad, "its call has no tensor ", position);
      outcome.written.push_back(position);
    }
    const size_t count = CountTensors(*frame.results(), size);
    RequireCount(tensors, count + outcome.written.size());
    outcome.written_tensors.assign(std::next(tensors.begin(), count), tensors.end());
    for (const StoredTensor& tensor : outcome.written_tensors) {
      const uint64_t dense =
          std::reduce(tensor.sizes.begin(), tensor.sizes.end(), uint64_t{ElementSize(tensor.dtype)},
                      std::multiplies<uint64_t>());
      if (dense > tensor.bytes) Fail(kBad, "a tensor that was written has repeated elements");
    }
    tensors.resize(count);
    outcome.result_tensors = std::move(tensors);
  }

  static void RequireCount(const std::vector<StoredTensor>& tensors, size_t count) {
    if (tensors.size() != count) Fail(kBad, "expected ", count, " tensors, found ", tensors.size());
  }

  const ByteSource& file_;
  uint64_t position_ = 0;
  Recording recording_;
  std::map<CallId, size_t> open_calls_;  // Where those without an outcome are.
};

}  // namespace

uint64_t ReachInBytes(DType dtype, std::span<const int64_t> sizes,
                      std::span<const int64_t> strides) {
  const auto width = static_cast<int64_t>(ElementSize(dtype));
  bool is_bad = width == 0 || sizes.size() != strides.size();
  int64_t count = width;  // Of the bytes that a dense copy would take, were no size 0.
  int64_t reach = 1;
  for (size_t axis = 0; axis < sizes.size() && !is_bad; ++axis) {
    const int64_t size = std::max<int64_t>(sizes[axis], 1);
    int64_t distance = 0;
    is_bad = sizes[axis] < 0 || strides[axis] < 0 || __builtin_mul_overflow(count, size, &count) ||
             __builtin_mul_overflow(size - 1, strides[axis], &distance) ||
             __builtin_add_overflow(reach, distance, &reach);
  }
  if (is_bad || __builtin_mul_overflow(reach, width, &reach)) {
    Fail(kBad, "no tensor has dtype ", static_cast<int32_t>(dtype), ", sizes ", sizes,
         " and strides ", strides);
  }
  return std::ranges::count(sizes, 0) > 0 ? 0 : reach;
}

void StoredTensor::Read(const ByteSource& file, std::span<std::byte> memory) const {
  file.Read(offset, memory);
  if (libdeflate_crc32(0, memory.data(), memory.size()) != checksum) {
    Fail(kBad, "it is damaged in the tensor at byte ", offset, ": its checksum does not match");
  }
}

Recording ReadRecording(const ByteSource& file) { return Reader(file).Read(); }

}  // namespace aoti::schemas
