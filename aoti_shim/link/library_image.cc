#include "aoti_shim/link/library_image.h"

#include <algorithm>
#include <utility>

namespace aoti::shim {

LibraryImage::LibraryImage(const formats::Member& file, formats::ElfFile elf, uint64_t cut_offset,
                           std::span<std::byte> cut)
    : elf_(std::move(elf)) {
  std::vector<std::span<std::byte>> pieces;
  const auto add_chunk = [&](std::vector<Chunk>& chunks, uint64_t begin, uint64_t end) {
    if (begin >= end) return;
    chunks.push_back(
        {begin, end - begin, std::make_unique_for_overwrite<std::byte[]>(end - begin)});
    pieces.emplace_back(chunks.back().bytes.get(), end - begin);
  };
  const uint64_t mapped_end = elf_.MappedEnd();
  std::vector<Chunk> debug_data;
  add_chunk(chunks_, 0, std::min(cut_offset, mapped_end));
  add_chunk(debug_data, mapped_end, cut_offset);
  pieces.push_back(cut);
  add_chunk(chunks_, cut_offset + cut.size(), mapped_end);
  file.ReadInto(pieces);
}

}  // namespace aoti::shim
