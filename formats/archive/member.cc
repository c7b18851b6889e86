#include "formats/archive/member.h"

#include <libdeflate.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <future>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::formats {
namespace {

// Small enough that the checksum finds in cache what has just been read.
constexpr size_t kChunkBytes = size_t{256} << 10;

// Large reads are shared among threads, as faulting in, copying and checking a byte
// each take processor time. Beyond a few threads, memory is the limit.
size_t CountReaders(size_t bytes) {
  constexpr size_t kMinBytesPerReader = size_t{4} << 20;
  constexpr size_t kMaxReaders = 8;
  cpu_set_t cpus{};
  if (bytes < 2 * kMinBytesPerReader || sched_getaffinity(0, sizeof(cpus), &cpus) != 0) return 1;
  return std::min({bytes / kMinBytesPerReader, kMaxReaders, static_cast<size_t>(CPU_COUNT(&cpus))});
}

// Multiplies modulo the CRC-32 polynomial. The top bit is the coefficient of x^0.
uint32_t MultiplyPolynomials(uint32_t a, uint32_t b) {
  constexpr uint32_t kPolynomial = 0xedb88320;
  uint32_t product = 0;
  for (uint32_t bit = 1U << 31; bit != 0; bit >>= 1) {
    if ((a & bit) != 0) product ^= b;
    b = (b >> 1) ^ ((b & 1) != 0 ? kPolynomial : 0);
  }
  return product;
}

// The CRC-32 of two runs of bytes, from that of each. libdeflate has no such function.
uint32_t JoinCrcs(uint32_t first, uint32_t second, uint64_t second_size) {
  uint32_t shift = 1U << 23;  // x^8: one byte.
  for (; second_size != 0; second_size >>= 1) {
    if ((second_size & 1) != 0) first = MultiplyPolynomials(first, shift);
    shift = MultiplyPolynomials(shift, shift);
  }
  return first ^ second;
}

}  // namespace

Member::Member(std::string name, std::shared_ptr<const ByteSource> bytes,
               std::optional<uint32_t> crc32)
    : name_(std::move(name)), bytes_(std::move(bytes)), crc32_(crc32) {}

void Member::Read(uint64_t offset, std::span<std::byte> out) const {
  try {
    bytes_->Read(offset, out);
  } catch (...) {
    RethrowWithContext(name_);
  }
}

std::string Member::ReadAll(uint64_t limit) const {
  if (size() > limit) {
    Fail(ErrorCode::kBadFormat, name_, ": expected at most ", limit, " bytes, found ", size());
  }
  std::string text(size(), '\0');
  ReadInto(std::array{std::as_writable_bytes(std::span(text))});
  return text;
}

void Member::ReadInto(std::span<const std::span<std::byte>> pieces) const {
  const timing::Region reading(timing::Phase::kRead);
  // Returns `crc`, extended by the bytes that it read.
  const auto read_part = [this](uint64_t offset, std::span<std::byte> out, uint32_t crc) {
    for (size_t done = 0; done < out.size(); done += kChunkBytes) {
      const std::span<std::byte> chunk =
          out.subspan(done, std::min(out.size() - done, kChunkBytes));
      Read(offset + done, chunk);
      const timing::Region verifying(timing::Phase::kVerify);
      if (crc32_) crc = libdeflate_crc32(crc, chunk.data(), chunk.size());
    }
    return crc;
  };
  uint64_t offset = 0;
  uint32_t crc = 0;
  const auto read_next = [&](std::span<std::byte> out) {
    const size_t readers = CountReaders(out.size());
    const size_t share = out.size() / readers;
    const size_t own_share = out.size() - share * (readers - 1);
    // Under the default policy, a part for which no thread can be started runs in get().
    std::vector<std::future<uint32_t>> others;
    for (size_t at = own_share; at < out.size(); at += share) {
      others.push_back(std::async(read_part, offset + at, out.subspan(at, share), 0U));
    }
    crc = read_part(offset, out.first(own_share), crc);
    for (std::future<uint32_t>& other : others) crc = JoinCrcs(crc, other.get(), share);
    offset += out.size();
  };
  for (const std::span<std::byte> piece : pieces) read_next(piece);
  if (!crc32_) return;

  std::vector<std::byte> scratch(std::min<uint64_t>(size() - offset, kChunkBytes));
  while (offset < size()) {
    read_next(std::span(scratch).first(std::min<uint64_t>(size() - offset, scratch.size())));
  }
  if (crc != *crc32_) {
    Fail(ErrorCode::kBadFormat, name_, ": checksum mismatch (expected CRC-32 ", *crc32_, ", found ",
         crc, "); the file is damaged, so copy or create it again");
  }
}

}  // namespace aoti::formats
