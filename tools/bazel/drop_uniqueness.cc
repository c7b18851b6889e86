// Usage: drop_uniqueness LIBRARY. Makes each of its STB_GNU_UNIQUE symbols weak, in place.
//
// A unique symbol is shared with every other library that defines it, however privately either was
// loaded. Two copies of libstdc++ would share some of their locale's tables, and corrupt them.

#include <elf.h>

#include <exception>
#include <fstream>
#include <iostream>
#include <vector>

#include "formats/elf/elf.h"

int main(int argc, char** argv) {
  namespace formats = aoti::formats;
  if (argc != 2) return 2;
  try {
    const formats::ElfFile elf(formats::Member(argv[1], aoti::OpenFile(argv[1])));
    std::vector<Elf64_Sym> symbols = elf.symbols().entries;
    for (Elf64_Sym& symbol : symbols) {
      if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE) continue;
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    }
    std::fstream file(argv[1], std::ios::in | std::ios::out | std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.seekp(static_cast<std::streamoff>(elf.symbols().offset));
    file.write(reinterpret_cast<const char*>(symbols.data()),
               static_cast<std::streamsize>(symbols.size() * sizeof(Elf64_Sym)));
    file.close();
  } catch (const std::exception& error) {
    std::cerr << argv[1] << ": " << error.what() << '\n';
    return 1;
  }
  return 0;
}
