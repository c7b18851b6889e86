#include "formats/archive/test_support.h"

#include <miniz/miniz.h>

#include "base/fail.h"

namespace aoti::testing {

std::string MakeZip(const Files& files, ZipOptions options) {
  mz_zip_archive zip{};
  bool ok =
      mz_zip_writer_init_heap_v2(&zip, 0, 0, options.zip64 ? MZ_ZIP_FLAG_WRITE_ZIP64 : 0) != 0;
  for (const auto& [name, content] : files) {
    ok = ok && mz_zip_writer_add_mem(&zip, name.c_str(), content.data(), content.size(),
                                     options.deflate ? MZ_BEST_SPEED : MZ_NO_COMPRESSION) != 0;
  }
  void* data = nullptr;
  size_t size = 0;
  ok = ok && mz_zip_writer_finalize_heap_archive(&zip, &data, &size) != 0;
  mz_zip_writer_end(&zip);
  if (!ok) Fail(ErrorCode::kInternal, "cannot build a zip archive");
  std::string bytes(static_cast<const char*>(data), size);
  mz_free(data);
  return bytes;
}

}  // namespace aoti::testing
