#include "aoti_shim/link/private_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "aoti_shim/link/cxx_runtime.h"
#include "aoti_shim/link/dropped_libraries.h"
#include "aoti_shim/link/thread_destructors.h"
#include "aoti_shim/link/torch_imports.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

using formats::ElfFile;

void* ResolveImport(std::string_view name, PrivateLibrary::Resolver resolve) {
  if (void* address = resolve(name)) return address;
  if (name == "__cxa_thread_atexit" || name == "__cxa_thread_atexit_impl") {
    return reinterpret_cast<void*>(&RegisterThreadDestructor);
  }
  if (name == "__tls_get_addr") return CallerLocals::Hook();
  return ResolveTorchImport(name);
}

std::vector<Elf64_Sym> BindSymbols(const ElfFile& elf, PrivateLibrary::Resolver resolve) {
  std::vector<Elf64_Sym> symbols = elf.symbols().entries;
  for (Elf64_Sym& symbol : symbols) {
    if (symbol.st_name == 0) continue;
    if (symbol.st_shndx == SHN_UNDEF) {
      void* address = ResolveImport(elf.String(symbol.st_name), resolve);
      if (address == nullptr) continue;
      symbol.st_shndx = SHN_ABS;
      symbol.st_value = reinterpret_cast<uintptr_t>(address);
    }
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(symbol.st_info));
    symbol.st_other = STV_HIDDEN;
  }
  return symbols;
}

// Models ask for an executable stack only because their weights are assembled
// without a note. A library with no stack header at all asks for one too, so it
// gives up a note header for the purpose.
std::vector<Elf64_Phdr> ProtectStack(const ElfFile& elf) {
  std::vector<Elf64_Phdr> segments = elf.segments().entries;
  auto stack = std::ranges::find(segments, PT_GNU_STACK, &Elf64_Phdr::p_type);
  if (stack == segments.end()) stack = std::ranges::find(segments, PT_NOTE, &Elf64_Phdr::p_type);
  if (stack == segments.end())
    Fail(ErrorCode::kUnsupported, "the library needs an executable stack");
  *stack = {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
  return segments;
}

const Elf64_Phdr* FindTlsSegment(const ElfFile& elf) {
  const std::vector<Elf64_Phdr>& segments = elf.segments().entries;
  const auto found = std::ranges::find(segments, PT_TLS, &Elf64_Phdr::p_type);
  return found != segments.end() ? &*found : nullptr;
}

// The section table is among the parts that an image leaves out.
Elf64_Ehdr DropSections(Elf64_Ehdr header) {
  header.e_shoff = 0;
  header.e_shnum = 0;
  header.e_shstrndx = SHN_UNDEF;
  return header;
}

// dlopen returns an earlier library that it knows by the same path, and one can
// outlive its descriptor. Other spellings of the path are new to it.
std::string RespellUntilUnused(std::string path) {
  while (void* earlier = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(earlier);
    path.insert(0, "/.");
  }
  return path;
}

}  // namespace

PrivateLibrary::PrivateLibrary(std::shared_ptr<const LibraryImage> image, Resolver resolve,
                               std::span<const std::string> replaced)
    : image_(std::move(image)),
      file_(image_->elf().file_size()),
      caller_locals_(FindTlsSegment(image_->elf())) {
  const ElfFile& elf = image_->elf();
  for (const LibraryImage::Chunk& chunk : image_->chunks()) {
    file_.Write(chunk.offset, {chunk.bytes.get(), chunk.size});
  }
  const auto overwrite = [&](uint64_t offset, const auto& entries) {
    file_.Write(offset, std::as_bytes(std::span(entries)));
  };
  overwrite(0, std::array{DropSections(elf.header())});
  overwrite(elf.segments().offset, ProtectStack(elf));
  const DroppedLibraries dropped(elf, replaced);
  overwrite(elf.dynamic().offset, dropped.dynamic);
  overwrite(elf.symbol_versions().offset, dropped.symbol_versions);
  for (const auto& [offset, record] : dropped.versioned_libraries)
    overwrite(offset, std::array{record});
  overwrite(elf.symbols().offset, BindSymbols(elf, resolve));
  for (const uint64_t offset : FindCxxRuntimeNames(elf))
    overwrite(offset, LibraryInPlaceOf(kCxxRuntime));

  const std::string path = RespellUntilUnused(file_.Path());
  handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    // The loader leaves errno alone, and may lack the memory even for its message.
    const char* const message = dlerror();
    std::string reason = message != nullptr ? message : "out of memory";
    for (const std::string_view sign :
         {"out of memory", "annot allocate", "cannot create ", "failed to map segment"}) {
      if (reason.find(sign) != std::string::npos)
        Fail(ErrorCode::kOutOfMemory, "out of memory: ", reason);
    }
    // It gives no cause when it cannot allocate its record of a file that did open.
    if (reason.ends_with("cannot open shared object file")) {
      Fail(ErrorCode::kOutOfMemory, "out of memory: ", reason);
    }
    for (size_t at = 0; (at = reason.find(path)) != std::string::npos;) {
      reason.replace(at, path.size(), "the library");
    }
    for (const int number : {EMFILE, ENFILE}) {
      const std::string cause = std::generic_category().message(number);
      if (reason.ends_with(cause)) Fail(ErrorCode::kSystem, "cannot link the library: ", cause);
    }
    const bool lacks_library = reason.find("cannot open shared object") != std::string::npos;
    Fail(ErrorCode::kUnsupported, "cannot link the library: ", reason,
         lacks_library ? "; pass that file with --ops if it is an op library, or else put its "
                         "folder on LD_LIBRARY_PATH"
                       : "");
  }
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  base_ = map->l_addr;
  caller_locals_.Attach(handle_, base_);
}

PrivateLibrary::~PrivateLibrary() {
  const CallerLocals::Scope locals(caller_locals_);
  for (const Elf64_Phdr& segment : image_->elf().segments().entries) {
    if (segment.p_type != PT_LOAD) continue;
    RunThreadDestructors(base_ + segment.p_vaddr, base_ + segment.p_vaddr + segment.p_memsz);
  }
  dlclose(handle_);
}

bool PrivateLibrary::Holds(uintptr_t address) const noexcept {
  return std::ranges::any_of(image_->elf().segments().entries, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && address - base_ - segment.p_vaddr < segment.p_memsz;
  });
}

uintptr_t PrivateLibrary::AddressOf(std::string_view name) const {
  const Elf64_Sym* symbol = image_->elf().FindDefinition(name);
  return symbol != nullptr ? base_ + symbol->st_value : 0;
}

}  // namespace aoti::shim
