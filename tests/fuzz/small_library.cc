#include "tests/fuzz/small_library.h"

#include <elf.h>

#include <array>
#include <string_view>

namespace aoti::fuzz {
namespace {

using formats::WeightStorage;

constexpr uint64_t kWeightBytes = 64;
constexpr uint64_t kEndMark = 0x1122334455667788;
constexpr size_t kAppendedAlignment = 16384;

// Sections, in the order in which they are added.
constexpr uint16_t kWeightsSection = 1;
constexpr uint16_t kStringsSection = 7;

template <typename... Records>
std::string Pack(const Records&... records) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&records), sizeof(records)), ...);
  return bytes;
}

// The weights, or what stands in for them.
std::string WeightsSection(WeightStorage storage) {
  if (storage == WeightStorage::kBlob) return Pack(kWeightBytes);
  if (storage == WeightStorage::kAppended) return Pack(kWeightBytes, kEndMark);
  std::string weights(kWeightBytes, 'w');
  return weights;
}

}  // namespace

std::string SmallLibrary(WeightStorage storage) {
  std::string file(sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr), '\0');
  std::string strings(1, '\0');
  std::string sections = Pack(Elf64_Shdr{});
  const auto name = [&](std::string_view text) {
    const auto offset = static_cast<uint32_t>(strings.size());
    strings.append(text).push_back('\0');
    return offset;
  };
  const auto add_section = [&](uint32_t type, const std::string& content, uint32_t title = 0) {
    sections += Pack(Elf64_Shdr{.sh_name = title,
                                .sh_type = type,
                                .sh_offset = file.size(),
                                .sh_size = content.size(),
                                .sh_link = kStringsSection});
    file += content;
  };
  const auto symbol = [&](std::string_view text, uint16_t section, uint64_t address = 0) {
    return Elf64_Sym{
        .st_name = name(text), .st_info = STT_FUNC, .st_shndx = section, .st_value = address};
  };

  const uint64_t weights_start = file.size();
  add_section(SHT_PROGBITS, WeightsSection(storage), name(".lrodata"));
  add_section(SHT_DYNSYM, Pack(Elf64_Sym{}, symbol("memcpy", SHN_UNDEF),
                               symbol("aoti_torch_proxy_executor_call_function", SHN_UNDEF),
                               symbol("AOTInductorModelContainerRun", SHN_ABS),
                               symbol("cpp_fused_add_leaky_relu_0", SHN_ABS),
                               symbol(formats::kWeightsSymbol, kWeightsSection, weights_start),
                               symbol("_binary_constants_bin_end", kWeightsSection, file.size())));
  add_section(SHT_GNU_versym, Pack(std::array<uint16_t, 7>{0, 2, 1, 1, 1, 1, 1}));
  add_section(SHT_GNU_verneed, Pack(Elf64_Verneed{.vn_cnt = 1,
                                                  .vn_file = name("libc.so.6"),
                                                  .vn_aux = sizeof(Elf64_Verneed)},
                                    Elf64_Vernaux{.vna_other = 2, .vna_name = name("GLIBC_2.14")}));
  add_section(SHT_GNU_verdef, Pack(Elf64_Verdef{.vd_cnt = 1, .vd_aux = sizeof(Elf64_Verdef)},
                                   Elf64_Verdaux{.vda_name = name("MODEL_1")}));
  add_section(SHT_DYNAMIC, Pack(Elf64_Dyn{DT_NEEDED, {name("libtorch.so")}}, Elf64_Dyn{}));
  add_section(SHT_STRTAB, strings);

  const std::string headers =
      Pack(Elf64_Ehdr{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                      .e_type = ET_DYN,
                      .e_machine = EM_X86_64,
                      .e_phoff = sizeof(Elf64_Ehdr),
                      .e_shoff = file.size(),
                      .e_phnum = 1,
                      .e_shnum = kStringsSection + 1,
                      .e_shstrndx = kStringsSection},
           Elf64_Phdr{.p_type = PT_LOAD, .p_filesz = file.size(), .p_memsz = file.size()});
  file.replace(0, headers.size(), headers);
  file += sections;
  if (storage == WeightStorage::kAppended) {
    file.resize(kAppendedAlignment + kWeightBytes - sizeof(kEndMark));
    file += Pack(kEndMark);
  }
  return file;
}

}  // namespace aoti::fuzz
