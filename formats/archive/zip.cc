#include "formats/archive/zip.h"

#include <miniz/miniz.h>
#include <sys/stat.h>

#include <algorithm>
#include <exception>
#include <map>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "formats/archive/inflate.h"

namespace aoti::formats {
namespace {

constexpr std::string_view kEntryMagic = "PK\3\4";
constexpr std::string_view kEndMagic = "PK\5\6";
// No deflate stream expands further, which bounds what a false size can claim.
constexpr uint64_t kMaxInflation = 1032;
// Of one archive. Entries beyond this are inflated in pieces.
constexpr uint64_t kMaxKeptInflated = uint64_t{256} << 20;

class StoredSource final : public ByteSource {
 public:
  StoredSource(std::shared_ptr<const ByteSource> archive, uint64_t start, uint64_t size)
      : ByteSource(size), archive_(std::move(archive)), start_(start) {}

 private:
  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    archive_->Read(start_ + offset, out);
  }

  std::shared_ptr<const ByteSource> archive_;
  uint64_t start_;
};

// Spoils only a model that uses it. It is never empty, as an empty read always succeeds.
class UnreadableSource final : public ByteSource {
 public:
  UnreadableSource(uint64_t size, std::string reason)
      : ByteSource(std::max<uint64_t>(size, 1)), reason_(std::move(reason)) {}

 private:
  void ReadChecked(uint64_t /*offset*/, std::span<std::byte> /*out*/) const override {
    Fail(ErrorCode::kUnsupported, reason_);
  }

  std::string reason_;
};

std::string ReadText(const ByteSource& bytes, uint64_t offset, size_t size) {
  std::string text(size, '\0');
  bytes.Read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

size_t LengthAt(std::string_view record, size_t at) {
  return static_cast<uint8_t>(record[at]) + (size_t{256} * static_cast<uint8_t>(record[at + 1]));
}

bool StartsLikeZip(const ByteSource& bytes) {
  const std::string magic =
      ReadText(bytes, 0, std::min<uint64_t>(bytes.size(), kEntryMagic.size()));
  return magic == kEntryMagic || magic == kEndMagic;
}

// The last record ends with the length of a comment, and then the comment.
bool EndsLikeZip(const ByteSource& bytes) {
  constexpr size_t kRecordSize = 22;
  const size_t size = std::min<uint64_t>(bytes.size(), kRecordSize + UINT16_MAX);
  const std::string tail = ReadText(bytes, bytes.size() - size, size);
  const size_t at = tail.rfind(kEndMagic);
  return at != std::string::npos && at + kRecordSize <= size &&
         at + kRecordSize + LengthAt(tail, at + kRecordSize - 2) == size;
}

[[noreturn]] void FailDamaged(std::string_view reason) {
  Fail(ErrorCode::kBadFormat, "the zip archive is damaged (", reason,
       "); copy or download it again");
}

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

  // How many bytes of something else come first. The archive's offsets leave them out.
  uint64_t prefix_size() { return mz_zip_get_archive_file_start_offset(&zip_); }

  [[noreturn]] void FailTruncated() const {
    Fail(ErrorCode::kBadFormat, "the zip archive is truncated: it ends after ", archive_.size(),
         " bytes, without its directory; copy or download it again");
  }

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
      // What it took for the directory's end was some other bytes, or belongs to a longer file.
      const uint64_t start = self->prefix_size() + offset;
      if (start > self->archive_.size() || count > self->archive_.size() - start) {
        self->FailTruncated();
      }
      self->archive_.Read(start, {static_cast<std::byte*>(out), count});
      return count;
    } catch (...) {
      self->read_error_ = std::current_exception();
      return 0;
    }
  }

  [[noreturn]] void FailFromMiniz() {
    if (read_error_) std::rethrow_exception(read_error_);
    const mz_zip_error error = mz_zip_get_last_error(&zip_);
    if (error == MZ_ZIP_ALLOC_FAILED) throw std::bad_alloc();
    if (error == MZ_ZIP_FAILED_FINDING_CENTRAL_DIR || error == MZ_ZIP_NOT_AN_ARCHIVE) {
      if (!LooksLikeZip(archive_)) Fail(ErrorCode::kBadFormat, "it is not a zip archive");
      FailTruncated();
    }
    FailDamaged(mz_zip_get_error_string(error));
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

// Where an entry's data starts. No checksum covers a name, so its two copies are compared:
// with a damaged one, a model would silently go without that file.
uint64_t FindData(const ByteSource& archive, uint64_t header_offset, const std::string& name,
                  uint64_t packed_size) {
  constexpr size_t kHeaderSize = 30;
  const size_t size = kHeaderSize + name.size();
  const std::string header =
      header_offset <= archive.size() && size <= archive.size() - header_offset
          ? ReadText(archive, header_offset, size)
          : "";
  if (!header.starts_with(kEntryMagic) || LengthAt(header, 26) != name.size() ||
      !header.ends_with(name)) {
    FailDamaged(Concat("the header of ", name, " does not match the directory"));
  }
  const uint64_t start = header_offset + size + LengthAt(header, 28);
  if (start > archive.size() || packed_size > archive.size() - start) {
    FailDamaged(Concat(name, " runs past its end"));
  }
  return start;
}

// Empty if the entry can be read.
std::string WhyUnreadable(const mz_zip_archive_file_stat& stat) {
  if (stat.m_is_encrypted != 0) return "it is encrypted; zip it without a password";
  if (stat.m_method != 0 && stat.m_method != MZ_DEFLATED) {
    return Concat("it uses zip compression method ", stat.m_method,
                  "; zip it again, stored or deflated");
  }
  if (S_ISLNK(stat.m_external_attr >> 16)) return "it is a symbolic link; zip the file itself";
  return "";
}

// `may_keep` is what is left of kMaxKeptInflated.
std::shared_ptr<const ByteSource> OpenEntry(const std::shared_ptr<const ByteSource>& archive,
                                            uint64_t start, const mz_zip_archive_file_stat& stat,
                                            uint64_t& may_keep) {
  const uint64_t size = stat.m_uncomp_size;
  if (std::string reason = WhyUnreadable(stat); !reason.empty()) {
    return std::make_shared<UnreadableSource>(size, std::move(reason));
  }
  if (stat.m_method == 0) return std::make_shared<StoredSource>(archive, start, size);
  if (size > may_keep) return InflateInPieces({archive, start, stat.m_comp_size, size});
  may_keep -= size;
  return InflateWhole({archive, start, stat.m_comp_size, size});
}

}  // namespace

bool LooksLikeZip(const ByteSource& bytes) { return StartsLikeZip(bytes) || EndsLikeZip(bytes); }

std::vector<Member> ReadZip(const std::shared_ptr<const ByteSource>& archive) {
  Directory directory(*archive);
  // Then the directory that was found is that of an archive within this one.
  if (directory.prefix_size() != 0 && StartsLikeZip(*archive)) directory.FailTruncated();
  if (directory.size() > kMaxZipEntries) {
    Fail(ErrorCode::kBadFormat, "expected a zip archive of at most ", kMaxZipEntries,
         " entries, found ", directory.size());
  }
  struct First {
    size_t index;
    uint32_t crc32;
  };
  std::map<std::string, First> seen;
  std::vector<Member> entries;
  uint64_t packed_total = 0;
  uint64_t may_keep = kMaxKeptInflated;
  for (mz_uint i = 0; i < directory.size(); ++i) {
    const mz_zip_archive_file_stat stat = directory.Stat(i);
    if (stat.m_is_directory != 0 && stat.m_uncomp_size == 0) continue;
    const std::string name = directory.Name(i);
    if (!HasPlausibleSizes(stat, archive->size())) {
      FailDamaged(Concat(name, ": ", stat.m_comp_size, " bytes cannot hold an entry of ",
                         stat.m_uncomp_size));
    }
    // Entries that shared their data could expand without bound.
    packed_total += stat.m_comp_size;
    if (packed_total > archive->size()) FailDamaged("its entries overlap");
    const uint64_t start = FindData(*archive, directory.prefix_size() + stat.m_local_header_ofs,
                                    name, stat.m_comp_size);

    const auto [place, is_new] = seen.try_emplace(name, First{entries.size(), stat.m_crc32});
    if (is_new) {
      entries.emplace_back(name, OpenEntry(archive, start, stat, may_keep), stat.m_crc32);
    } else if (Member& twin = entries[place->second.index];
               twin.size() != stat.m_uncomp_size || place->second.crc32 != stat.m_crc32) {
      const auto ambiguous = std::make_shared<UnreadableSource>(
          twin.size(), "the archive has different entries of this name; zip it again with one");
      twin = Member(name, ambiguous, stat.m_crc32);
    }
  }
  return entries;
}

}  // namespace aoti::formats
