#include "schemas/zip.h"

#include <libdeflate.h>
#include <miniz/miniz.h>

#include <array>
#include <cstring>
#include <exception>
#include <mutex>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "schemas/fail.h"

namespace aoti::schemas {
namespace {

constexpr std::string_view kEntryMagic = "PK\3\4";
constexpr std::string_view kEmptyArchiveMagic = "PK\5\6";
// No deflate stream expands further, which bounds what a false size can claim.
constexpr uint64_t kMaxInflation = 1032;

// NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page to zero it.
using Buffer = std::unique_ptr<std::byte[]>;

Buffer Allocate(uint64_t size) { return Buffer(new std::byte[size]); }

// An entry's uncompressed bytes. Its local header is read on first use.
class EntrySource final : public ByteSource {
 public:
  EntrySource(std::shared_ptr<const ByteSource> archive, const mz_zip_archive_file_stat& stat)
      : ByteSource(stat.m_uncomp_size),
        archive_(std::move(archive)),
        header_offset_(stat.m_local_header_ofs),
        packed_size_(stat.m_comp_size),
        method_(stat.m_method),
        encrypted_(stat.m_is_encrypted != 0) {}

 private:
  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    {
      const std::scoped_lock lock(mutex_);
      if (data_offset_ == 0) Prepare();
    }
    if (inflated_) {
      std::memcpy(out.data(), inflated_.get() + offset, out.size());
    } else {
      archive_->Read(data_offset_ + offset, out);
    }
  }

  void Prepare() const {
    if (encrypted_) Fail(ErrorCode::kUnsupported, "it is encrypted; zip it without a password");
    if (method_ != 0 && method_ != MZ_DEFLATED) {
      Fail(ErrorCode::kUnsupported, "it uses zip compression method ", method_,
           "; zip it again, stored or deflated");
    }
    std::array<uint8_t, 30> header{};
    archive_->Read(header_offset_, std::as_writable_bytes(std::span(header)));
    if (std::memcmp(header.data(), kEntryMagic.data(), kEntryMagic.size()) != 0) {
      Fail(ErrorCode::kBadFormat, "its zip header is damaged");
    }
    const auto length_at = [&](size_t at) { return header[at] + (uint64_t{256} * header[at + 1]); };
    // The header is followed by the name and the extra field.
    const uint64_t start = header_offset_ + header.size() + length_at(26) + length_at(28);
    if (start > archive_->size() || packed_size_ > archive_->size() - start) {
      Fail(ErrorCode::kBadFormat, "truncated: it runs past the end of the archive");
    }
    if (method_ == MZ_DEFLATED) Inflate(start);
    data_offset_ = start;
  }

  void Inflate(uint64_t start) const {
    const Buffer packed = Allocate(packed_size_);
    archive_->Read(start, {packed.get(), packed_size_});
    Buffer plain = Allocate(size());
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater) throw std::bad_alloc();
    if (libdeflate_deflate_decompress(inflater.get(), packed.get(), packed_size_, plain.get(),
                                      size(), nullptr) != LIBDEFLATE_SUCCESS) {
      Fail(ErrorCode::kBadFormat, "its compressed data is damaged; copy or create the file again");
    }
    inflated_ = std::move(plain);
  }

  std::shared_ptr<const ByteSource> archive_;
  uint64_t header_offset_;
  uint64_t packed_size_;
  uint16_t method_;
  bool encrypted_;

  // Prepare sets these once, under the mutex.
  mutable std::mutex mutex_;
  mutable uint64_t data_offset_ = 0;
  mutable Buffer inflated_;
};

// The central directory, as miniz reads it.
class Directory {
 public:
  explicit Directory(const ByteSource& archive) : archive_(archive) {
    zip_.m_pRead = ReadForMiniz;
    zip_.m_pIO_opaque = this;
    const auto flags = MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY;
    if (mz_zip_reader_init(&zip_, archive.size(), flags) == 0) FailFromMiniz();
  }
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory() { mz_zip_reader_end(&zip_); }

  mz_uint size() { return mz_zip_reader_get_num_files(&zip_); }

  mz_zip_archive_file_stat Stat(mz_uint index) {
    mz_zip_archive_file_stat stat{};
    if (mz_zip_reader_file_stat(&zip_, index, &stat) == 0) FailFromMiniz();
    return stat;
  }

  // In full; the name in Stat may be cut short.
  std::string Name(mz_uint index) {
    const mz_uint with_null = mz_zip_reader_get_filename(&zip_, index, nullptr, 0);
    if (with_null == 0) FailFromMiniz();
    std::string name(with_null - 1, '\0');
    mz_zip_reader_get_filename(&zip_, index, name.data(), with_null);
    return name;
  }

 private:
  static size_t ReadForMiniz(void* opaque, mz_uint64 offset, void* out, size_t count) noexcept {
    auto* self = static_cast<Directory*>(opaque);
    try {
      self->archive_.Read(offset, {static_cast<std::byte*>(out), count});
      return count;
    } catch (...) {
      self->read_error_ = std::current_exception();
      return 0;
    }
  }

  [[noreturn]] void FailFromMiniz() {
    if (read_error_) std::rethrow_exception(read_error_);
    const mz_zip_error error = mz_zip_get_last_error(&zip_);
    if (error == MZ_ZIP_FAILED_FINDING_CENTRAL_DIR || error == MZ_ZIP_NOT_AN_ARCHIVE) {
      if (!LooksLikeZip(archive_)) Fail(ErrorCode::kBadFormat, "it is not a zip archive");
      Fail(ErrorCode::kBadFormat, "the zip archive is truncated: it ends after ", archive_.size(),
           " bytes, without its directory; copy or download it again");
    }
    Fail(ErrorCode::kBadFormat, "the zip archive's directory is damaged (",
         mz_zip_get_error_string(error), "); copy or download it again");
  }

  const ByteSource& archive_;
  mz_zip_archive zip_{};
  std::exception_ptr read_error_;
};

// Callers allocate by an entry's size, so it must be one that the archive can back.
bool HasPlausibleSizes(const mz_zip_archive_file_stat& stat, uint64_t archive_size) {
  if (stat.m_comp_size > archive_size) return false;
  if (stat.m_method == 0 && stat.m_is_encrypted == 0) return stat.m_uncomp_size == stat.m_comp_size;
  const uint64_t packed = stat.m_method == MZ_DEFLATED ? stat.m_comp_size : archive_size;
  return stat.m_uncomp_size / kMaxInflation <= packed;
}

}  // namespace

bool LooksLikeZip(const ByteSource& bytes) {
  std::array<char, kEntryMagic.size()> start{};
  if (bytes.size() < start.size()) return false;
  bytes.Read(0, std::as_writable_bytes(std::span(start)));
  const std::string_view magic(start.data(), start.size());
  return magic == kEntryMagic || magic == kEmptyArchiveMagic;
}

std::vector<Member> ReadZip(const std::shared_ptr<const ByteSource>& archive) {
  Directory directory(*archive);
  if (directory.size() > kMaxZipEntries) {
    Fail(ErrorCode::kBadFormat, "expected a zip archive of at most ", kMaxZipEntries,
         " entries, found ", directory.size());
  }
  std::vector<Member> entries;
  entries.reserve(directory.size());
  for (mz_uint i = 0; i < directory.size(); ++i) {
    const mz_zip_archive_file_stat stat = directory.Stat(i);
    if (stat.m_is_directory != 0) continue;
    std::string name = directory.Name(i);
    if (!HasPlausibleSizes(stat, archive->size())) {
      Fail(ErrorCode::kBadFormat, name,
           ": the zip archive's directory is damaged: ", stat.m_comp_size,
           " bytes cannot hold an entry of ", stat.m_uncomp_size);
    }
    entries.emplace_back(std::move(name), std::make_shared<EntrySource>(archive, stat),
                         stat.m_crc32);
  }
  return entries;
}

}  // namespace aoti::schemas
