#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "formats/archive/member.h"
#include "formats/elf/elf.h"

namespace aoti::shim {

// The parts of a shared library that loading needs, held in memory so that the
// file may change or go. One image can be loaded any number of times.
class LibraryImage {
 public:
  struct Chunk {
    uint64_t offset = 0;
    size_t size = 0;
    std::unique_ptr<std::byte[]> bytes;
  };

  // Reads and verifies `file`, whose tables `elf` holds, in one pass. The bytes
  // from `cut_offset` go to `cut` instead, and read as zeros in a loaded copy:
  // that keeps a model's weights out of its code.
  LibraryImage(const formats::Member& file, formats::ElfFile elf, uint64_t cut_offset = 0,
               std::span<std::byte> cut = {});

  const formats::ElfFile& elf() const { return elf_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }

 private:
  formats::ElfFile elf_;
  std::vector<Chunk> chunks_;
};

}  // namespace aoti::shim
