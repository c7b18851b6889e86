#include "formats/elf/elf.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/fail.h"

namespace aoti::formats {
namespace {

// Far above the tables of any real library, and small enough to refuse quickly.
constexpr uint64_t kMaxTableBytes = uint64_t{256} << 20;

template <typename... Parts>
[[noreturn]] void FailDamaged(const Parts&... parts) {
  Fail(ErrorCode::kBadFormat, "the library is truncated or damaged: ", parts...);
}

bool Fits(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

template <typename Entry>
ElfTable<Entry> ReadTable(const Member& file, uint64_t offset, uint64_t bytes, const char* what) {
  if (bytes > kMaxTableBytes || !Fits(offset, bytes, file.size())) {
    FailDamaged("its ", what, " lies outside the file");
  }
  ElfTable<Entry> table{offset, std::vector<Entry>(bytes / sizeof(Entry))};
  file.Read(offset, std::as_writable_bytes(std::span(table.entries)));
  return table;
}

template <typename Entry>
ElfTable<Entry> ReadSection(const Member& file, const Elf64_Shdr* section, const char* what) {
  if (section == nullptr) FailDamaged("it has no ", what);
  return ReadTable<Entry>(file, section->sh_offset, section->sh_size, what);
}

std::shared_ptr<const std::vector<char>> ReadStrings(const Member& file,
                                                     const Elf64_Shdr* section) {
  return std::make_shared<std::vector<char>>(
      ReadSection<char>(file, section, "string table").entries);
}

template <typename Record>
Record RecordAt(const std::vector<char>& bytes, uint64_t offset) {
  if (!Fits(offset, sizeof(Record), bytes.size())) FailDamaged("a version record is out of place");
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof(Record));
  return record;
}

std::string_view StringIn(const std::vector<char>& table, uint64_t offset) {
  if (offset >= table.size() || table.back() != '\0') FailDamaged("a name is out of place");
  return table.data() + offset;
}

}  // namespace

ElfFile::ElfFile(const Member& file) : file_size_(file.size()) {
  header_ = ReadTable<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr), "header").entries[0];
  if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0) {
    Fail(ErrorCode::kBadFormat, file.name(), " is not a Linux shared library");
  }
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    Fail(ErrorCode::kUnsupported, "the library was not built for a 64-bit, little-endian machine");
  }
  if (header_.e_type != ET_DYN)
    Fail(ErrorCode::kBadFormat, file.name(), " is not a shared library");

  segments_ = ReadTable<Elf64_Phdr>(file, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr),
                                    "segment table");
  for (const Elf64_Phdr& segment : segments_.entries) {
    if (segment.p_type == PT_LOAD && !Fits(segment.p_offset, segment.p_filesz, file_size_)) {
      FailDamaged("a segment lies outside the file");
    }
  }
  sections_ = ReadTable<Elf64_Shdr>(file, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr),
                                    "section table")
                  .entries;
  const auto section_at = [&](size_t index) {
    return index < sections_.size() ? &sections_[index] : nullptr;
  };
  section_names_ = ReadStrings(file, section_at(header_.e_shstrndx));
  dynamic_ = ReadSection<Elf64_Dyn>(file, FindSection(SHT_DYNAMIC), "dynamic section");
  const Elf64_Shdr* symbol_section = FindSection(SHT_DYNSYM);
  symbols_ = ReadSection<Elf64_Sym>(file, symbol_section, "symbol table");
  strings_ = ReadStrings(file, section_at(symbol_section->sh_link));
  ReadImports(file);
  ReadVersionDefinitions(file);
}

void ElfFile::ReadVersionDefinitions(const Member& file) {
  const Elf64_Shdr* section = FindSection(SHT_GNU_verdef);
  if (section == nullptr) return;
  const std::vector<char> bytes = ReadSection<char>(file, section, "version table").entries;
  for (uint64_t offset = 0, step = 1; step != 0; offset += step) {
    const auto version = RecordAt<Elf64_Verdef>(bytes, offset);
    step = version.vd_next;
    if ((version.vd_flags & VER_FLG_BASE) != 0) continue;  // The library's own name.
    version_definitions_.push_back(
        String(RecordAt<Elf64_Verdaux>(bytes, offset + version.vd_aux).vda_name));
  }
}

void ElfFile::ReadImports(const Member& file) {
  std::map<uint16_t, std::string_view> version_names;
  const std::vector<uint16_t>& symbol_versions = symbol_versions_.entries;
  if (const Elf64_Shdr* section = FindSection(SHT_GNU_verneed)) {
    const std::vector<char> bytes = ReadSection<char>(file, section, "version table").entries;
    symbol_versions_ = ReadSection<uint16_t>(file, FindSection(SHT_GNU_versym), "version list");
    for (uint64_t offset = 0, step = 1; step != 0; offset += step) {
      const auto library = RecordAt<Elf64_Verneed>(bytes, offset);
      versioned_libraries_.push_back({section->sh_offset + offset, library});
      uint64_t entry_offset = offset + library.vn_aux;
      for (int i = 0; i < library.vn_cnt; ++i) {
        if (version_needs_.size() > UINT16_MAX) FailDamaged("it needs too many versions");
        const auto entry = RecordAt<Elf64_Vernaux>(bytes, entry_offset);
        version_names[entry.vna_other] = String(entry.vna_name);
        version_needs_.push_back(
            {String(library.vn_file), String(entry.vna_name), entry.vna_other});
        entry_offset += entry.vna_next;
      }
      step = library.vn_next;
    }
  }
  for (size_t i = 0; i < symbols_.entries.size(); ++i) {
    const Elf64_Sym& symbol = symbols_.entries[i];
    if (symbol.st_shndx != SHN_UNDEF || symbol.st_name == 0) continue;
    const uint16_t version = i < symbol_versions.size() ? symbol_versions[i] & 0x7fff : 0;
    imports_.push_back({String(symbol.st_name), version_names[version],
                        ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
  }
}

std::string ElfFile::Machine() const {
  if (header_.e_machine == EM_X86_64) return "x86_64";
  if (header_.e_machine == EM_AARCH64) return "aarch64";
  return Concat("ELF machine ", header_.e_machine);
}

uint64_t ElfFile::MappedEnd() const {
  uint64_t end = 0;
  for (const Elf64_Phdr& segment : segments_.entries) {
    if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_offset + segment.p_filesz);
  }
  return end;
}

std::string_view ElfFile::String(uint64_t offset) const { return StringIn(*strings_, offset); }

bool ElfFile::Imports(std::string_view name) const {
  return std::ranges::find(imports_, name, &ElfImport::name) != imports_.end();
}

std::vector<std::string_view> ElfFile::DynamicStrings(int64_t tag) const {
  std::vector<std::string_view> strings;
  for (const Elf64_Dyn& entry : dynamic_.entries) {
    if (entry.d_tag == tag) strings.push_back(String(entry.d_un.d_val));
  }
  return strings;
}

const Elf64_Sym* ElfFile::FindDefinition(std::string_view name) const {
  const auto found = std::ranges::find_if(symbols_.entries, [&](const Elf64_Sym& symbol) {
    return symbol.st_shndx != SHN_UNDEF && String(symbol.st_name) == name;
  });
  return found != symbols_.entries.end() ? &*found : nullptr;
}

std::string_view ElfFile::SectionName(const Elf64_Sym& symbol) const {
  if (symbol.st_shndx >= sections_.size()) return {};
  return StringIn(*section_names_, sections_[symbol.st_shndx].sh_name);
}

std::optional<uint64_t> ElfFile::FileOffset(uint64_t address, uint64_t size) const {
  for (const Elf64_Phdr& segment : segments_.entries) {
    if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
        Fits(address - segment.p_vaddr, size, segment.p_filesz)) {
      return segment.p_offset + (address - segment.p_vaddr);
    }
  }
  return std::nullopt;
}

const Elf64_Shdr* ElfFile::FindSection(uint32_t type) const {
  const auto found = std::ranges::find(sections_, type, &Elf64_Shdr::sh_type);
  return found != sections_.end() ? &*found : nullptr;
}

}  // namespace aoti::formats
