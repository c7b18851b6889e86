#include "base/pipe_source.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "base/fail.h"

namespace aoti {
namespace {

constexpr uint64_t kMaxPipeBytes = uint64_t{4} << 30;
constexpr size_t kBlockBytes = size_t{1} << 20;

// Growing by blocks never holds a byte twice.
using Block = std::array<std::byte, kBlockBytes>;
using Blocks = std::vector<std::unique_ptr<Block>>;

class BlockSource final : public ByteSource {
 public:
  BlockSource(Blocks blocks, uint64_t size) : ByteSource(size), blocks_(std::move(blocks)) {}

 private:
  void ReadChecked(uint64_t offset, std::span<std::byte> out) const override {
    while (!out.empty()) {
      const size_t at = offset % kBlockBytes;
      const size_t count = std::min(out.size(), kBlockBytes - at);
      std::memcpy(out.data(), blocks_[offset / kBlockBytes]->data() + at, count);
      offset += count;
      out = out.subspan(count);
    }
  }

  Blocks blocks_;
};

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

}  // namespace

std::shared_ptr<const ByteSource> OpenFileOrPipe(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return OpenFile(path);
  const std::string action = Concat("cannot read ", path);
  if (S_ISDIR(status.st_mode)) Fail(ErrorCode::kInvalidArgument, action, ": it is a directory");
  if (!S_ISFIFO(status.st_mode)) return OpenFile(path);

  const std::unique_ptr<std::FILE, Close> pipe(std::fopen(path.c_str(), "rbe"));
  if (!pipe) FailWithErrno(action);
  Blocks blocks;
  uint64_t size = 0;
  while (std::feof(pipe.get()) == 0) {
    const size_t at = size % kBlockBytes;
    if (size / kBlockBytes == blocks.size()) blocks.push_back(std::make_unique<Block>());
    size += std::fread(blocks.back()->data() + at, 1, kBlockBytes - at, pipe.get());
    if (std::ferror(pipe.get()) != 0) {
      if (errno != EINTR) FailWithErrno(action);
      std::clearerr(pipe.get());
    }
    if (size > kMaxPipeBytes) {
      Fail(ErrorCode::kInvalidArgument, action, ": expected at most ", kMaxPipeBytes,
           " bytes from a pipe; save them to a file");
    }
  }
  return std::make_shared<BlockSource>(std::move(blocks), size);
}

}  // namespace aoti
