#include "formats/archive/inflate.h"

#include <libdeflate.h>
#include <miniz/miniz.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>
#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "base/fail.h"

namespace aoti::formats {
namespace {

[[noreturn]] void FailDamaged() {
  Fail(ErrorCode::kBadFormat, "its compressed data is damaged; copy or create the file again");
}

class WholeSource final : public ByteSource {
 public:
  explicit WholeSource(DeflatedBytes deflated)
      : ByteSource(deflated.size), deflated_(std::move(deflated)) {}

 private:
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page to zero it.
  using Buffer = std::unique_ptr<std::byte[]>;

  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    {
      const std::scoped_lock lock(mutex_);
      if (!inflated_) inflated_ = Inflate();
    }
    std::memcpy(out.data(), inflated_.get() + offset, out.size());
  }

  Buffer Inflate() const {
    const Buffer packed(new std::byte[deflated_.packed_size]);
    deflated_.file->Read(deflated_.offset, {packed.get(), deflated_.packed_size});
    Buffer plain(new std::byte[size()]);
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater) throw std::bad_alloc();
    if (libdeflate_deflate_decompress(inflater.get(), packed.get(), deflated_.packed_size,
                                      plain.get(), size(), nullptr) != LIBDEFLATE_SUCCESS) {
      FailDamaged();
    }
    return plain;
  }

  DeflatedBytes deflated_;
  mutable std::mutex mutex_;
  mutable Buffer inflated_;  // Set once.
};

// A place in a stream, with all that it takes to go on from there. A copy is independent.
class Cursor {
 public:
  // How many bytes have been inflated.
  uint64_t position() const { return position_; }

  // Inflates the next bytes, up to `end` at most. They stay valid until the next call.
  std::span<const uint8_t> Next(const DeflatedBytes& deflated, uint64_t end) {
    const size_t at = position_ % window_.size();
    while (ready_ == 0) Inflate(deflated, at);
    const size_t count = std::min<uint64_t>(ready_, end - position_);
    ready_ -= count;
    position_ += count;
    return std::span(window_).subspan(at, count);
  }

 private:
  void Inflate(const DeflatedBytes& deflated, size_t at) {
    if (status_ == TINFL_STATUS_DONE) FailDamaged();  // It is shorter than it was said to be.
    if (input_used_ == input_size_) {
      input_size_ = std::min<uint64_t>(input_.size(), deflated.packed_size - packed_read_);
      input_used_ = 0;
      deflated.file->Read(deflated.offset + packed_read_,
                          std::as_writable_bytes(std::span(input_).first(input_size_)));
      packed_read_ += input_size_;
    }
    size_t taken = input_size_ - input_used_;
    ready_ = window_.size() - at;
    status_ = tinfl_decompress(&state_, input_.data() + input_used_, &taken, window_.data(),
                               window_.data() + at, &ready_,
                               packed_read_ < deflated.packed_size ? TINFL_FLAG_HAS_MORE_INPUT : 0);
    if (status_ < TINFL_STATUS_DONE) FailDamaged();
    input_used_ += taken;
  }

  tinfl_decompressor state_{};  // All zeros is the start of a stream.
  tinfl_status status_ = TINFL_STATUS_NEEDS_MORE_INPUT;
  std::array<uint8_t, size_t{16} << 10> input_{};
  size_t input_size_ = 0;
  size_t input_used_ = 0;
  uint64_t packed_read_ = 0;
  std::array<uint8_t, TINFL_LZ_DICT_SIZE> window_{};  // A ring of the latest output.
  size_t ready_ = 0;                                  // How much of it lies beyond position_.
  uint64_t position_ = 0;
};

// A stream can only be read forwards. A read therefore starts from the nearest cursor before it:
// one left at a regular interval, or the one with which an earlier read ended.
class PiecewiseSource final : public ByteSource {
 public:
  explicit PiecewiseSource(DeflatedBytes deflated)
      : ByteSource(deflated.size), deflated_(std::move(deflated)) {}

 private:
  static constexpr uint64_t kInterval = uint64_t{4} << 20;

  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    const std::unique_ptr<Cursor> cursor = StartBefore(offset);
    while (cursor->position() < offset) Advance(*cursor, offset);
    const uint64_t end = offset + out.size();
    while (!out.empty()) {
      const std::span<const uint8_t> bytes = Advance(*cursor, end);
      std::memcpy(out.data(), bytes.data(), bytes.size());
      out = out.subspan(bytes.size());
    }
    Keep(*cursor);
  }

  std::unique_ptr<Cursor> StartBefore(uint64_t offset) const {
    const std::scoped_lock lock(mutex_);
    const auto after = cursors_.upper_bound(offset);
    if (after == cursors_.begin()) return std::make_unique<Cursor>();
    const auto nearest = std::prev(after);
    auto cursor = std::make_unique<Cursor>(nearest->second);
    if (nearest->first % kInterval != 0) cursors_.erase(nearest);
    return cursor;
  }

  std::span<const uint8_t> Advance(Cursor& cursor, uint64_t end) const {
    const uint64_t next_stop = ((cursor.position() / kInterval) + 1) * kInterval;
    const std::span<const uint8_t> bytes = cursor.Next(deflated_, std::min(end, next_stop));
    if (cursor.position() == next_stop) Keep(cursor);
    return bytes;
  }

  void Keep(const Cursor& cursor) const {
    const std::scoped_lock lock(mutex_);
    if (cursor.position() < size()) cursors_.try_emplace(cursor.position(), cursor);
  }

  DeflatedBytes deflated_;
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, Cursor> cursors_;  // By position.
};

}  // namespace

std::shared_ptr<const ByteSource> InflateWhole(DeflatedBytes deflated) {
  return std::make_shared<WholeSource>(std::move(deflated));
}

std::shared_ptr<const ByteSource> InflateInPieces(DeflatedBytes deflated) {
  return std::make_shared<PiecewiseSource>(std::move(deflated));
}

}  // namespace aoti::formats
