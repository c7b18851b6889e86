// Reads what the dynamic linker would see in a shared library, without loading it.
#pragma once

#include <elf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/archive/member.h"

namespace aoti::formats {

// An array in the file, and where it lies.
template <typename Entry>
struct ElfTable {
  uint64_t offset = 0;
  std::vector<Entry> entries;
};

// A symbol that another library must supply.
struct ElfImport {
  std::string_view name;
  std::string_view version;  // "GLIBC_2.14"; empty if any will do.
  bool weak = false;         // The library loads without it.
};

// A symbol version that a needed library must define.
struct ElfVersionNeed {
  std::string_view library;
  std::string_view version;
  uint16_t index = 0;  // What stands for it in ElfFile::symbol_versions.
};

// The record that lists the versions needed of one library, and where it lies in the file.
struct ElfVersionedLibrary {
  uint64_t offset = 0;
  Elf64_Verneed record{};
};

// The tables of a 64-bit, little-endian shared library. Views into it last as
// long as it or a copy of it does.
class ElfFile {
 public:
  // Reads only the tables, with every offset checked against the file's size.
  // Throws kBadFormat for a damaged file and kUnsupported for another ELF class.
  explicit ElfFile(const Member& file);

  uint64_t file_size() const { return file_size_; }
  const Elf64_Ehdr& header() const { return header_; }
  const ElfTable<Elf64_Phdr>& segments() const { return segments_; }
  const ElfTable<Elf64_Dyn>& dynamic() const { return dynamic_; }
  const ElfTable<Elf64_Sym>& symbols() const { return symbols_; }

  // "x86_64" or "aarch64", as uname spells it.
  std::string Machine() const;

  // The end of the part of the file that gets mapped. Debug data lies beyond.
  uint64_t MappedEnd() const;

  // An entry of the dynamic string table, such as a symbol's st_name.
  std::string_view String(uint64_t offset) const;

  // The strings of the dynamic entries with this tag: DT_NEEDED, DT_RUNPATH.
  std::vector<std::string_view> DynamicStrings(int64_t tag) const;

  const std::vector<ElfImport>& imports() const { return imports_; }
  bool Imports(std::string_view name) const;
  const std::vector<ElfVersionNeed>& version_needs() const { return version_needs_; }
  const std::vector<ElfVersionedLibrary>& versioned_libraries() const {
    return versioned_libraries_;
  }
  // One for each symbol. Empty if it needs no versions.
  const ElfTable<uint16_t>& symbol_versions() const { return symbol_versions_; }
  const std::vector<std::string_view>& version_definitions() const { return version_definitions_; }

  // Null unless the library defines `name`.
  const Elf64_Sym* FindDefinition(std::string_view name) const;

  // Empty for a symbol that lies in no section.
  std::string_view SectionName(const Elf64_Sym& symbol) const;

  // Where the `size` bytes at `address` are in the file, if they are all in it.
  std::optional<uint64_t> FileOffset(uint64_t address, uint64_t size) const;

 private:
  const Elf64_Shdr* FindSection(uint32_t type) const;
  void ReadImports(const Member& file);
  void ReadVersionDefinitions(const Member& file);

  uint64_t file_size_;
  Elf64_Ehdr header_{};
  ElfTable<Elf64_Phdr> segments_;
  ElfTable<Elf64_Dyn> dynamic_;
  ElfTable<Elf64_Sym> symbols_;
  std::vector<Elf64_Shdr> sections_;
  std::shared_ptr<const std::vector<char>> strings_;
  std::shared_ptr<const std::vector<char>> section_names_;
  std::vector<ElfImport> imports_;
  std::vector<ElfVersionNeed> version_needs_;
  std::vector<ElfVersionedLibrary> versioned_libraries_;
  ElfTable<uint16_t> symbol_versions_;
  std::vector<std::string_view> version_definitions_;
};

}  // namespace aoti::formats
