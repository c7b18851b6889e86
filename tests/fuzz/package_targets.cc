// The containers of a model: its archive and its library.
#include <algorithm>
#include <optional>
#include <utility>

#include "abi_check/x86/x86_code.h"
#include "base/fail.h"
#include "formats/archive/inflate.h"
#include "formats/archive/test_support.h"
#include "formats/archive/zip.h"
#include "formats/package/compiled_model.h"
#include "formats/tensors/dense.h"
#include "tests/fuzz/small_library.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

using formats::CompiledModel;
using formats::ElfFile;
using formats::Member;
using formats::WeightStorage;
using testing::BytesOf;

constexpr std::string_view kDeflateMark = "deflate";

// Each entry's name and content, or nothing if the archive or any entry is refused.
std::optional<testing::Files> Unzip(std::string_view archive) {
  std::vector<Member> entries;
  if (!Accepts([&] { entries = formats::ReadZip(ViewMemory(BytesOf(archive))); })) {
    return std::nullopt;
  }
  testing::Files files;
  for (const Member& entry : entries) {
    std::string content;
    const bool readable = Accepts([&] { content = entry.ReadAll(); });
    Require(readable == Accepts([&] { entry.Verify(); }), "an entry verifies if it can be read");
    if (!readable) continue;
    Require(content.size() == entry.size(), "an entry has the size that it claims");
    files.emplace_back(entry.name(), std::move(content));
  }
  return files.size() == entries.size() ? std::optional(std::move(files)) : std::nullopt;
}

bool OpensAsPackage(std::string_view bytes) {
  std::optional<formats::Package> package;
  if (!Accepts([&] { package = formats::Package::FromMemory(BytesOf(bytes)); })) return false;
  const Strings names = package->model_names();
  Require(!names.empty() && std::ranges::adjacent_find(names, std::greater_equal()) == names.end(),
          "a package has models, with distinct and sorted names");
  bool whole = Accepts([&] { package->Verify(); });
  Accepts([&] { package->Select(); });
  for (const std::string& name : names) {
    whole &= Accepts([&] { Require(package->Select(name).name == name, "Select obeys the name"); });
  }
  return whole;
}

// Whether an archive can be written with a file, and not a folder, of this name.
bool IsFileName(std::string_view name) {
  return !name.empty() && name.size() < 1024 && !name.starts_with('/') && !name.ends_with('/') &&
         name.find('\0') == std::string_view::npos;
}

// The input is a size in two bytes, and a deflate stream. Only a huge entry of an archive would
// be inflated in pieces.
bool CheckInflate(std::string_view input) {
  if (input.size() < 2) return false;
  const formats::DeflatedBytes deflated = {ViewMemory(BytesOf(input)), 2, input.size() - 2,
                                           io::ReadLittleEndian(input.substr(0, 2))};
  std::string whole;
  std::string pieces(deflated.size, '\0');
  const bool inflates_whole =
      Accepts([&] { whole = Member("entry", formats::InflateWhole(deflated)).ReadAll(); });
  const bool inflates_pieces = Accepts([&] {
    const auto source = formats::InflateInPieces(deflated);
    const std::span<std::byte> out = std::as_writable_bytes(std::span(pieces));
    source->Read(out.size() / 2, out.subspan(out.size() / 2));
    source->Read(0, out.first(out.size() / 2));
  });
  if (!inflates_whole || !inflates_pieces) return false;
  Require(whole == pieces, "both ways of inflating agree");
  return true;
}

// The input is a file. One with several parts is names and contents to zip, with right checksums.
bool CheckPackage(std::string_view input) {
  if (input.starts_with(kDeflateMark)) return CheckInflate(input.substr(kDeflateMark.size()));
  const std::vector<std::string_view> parts = SplitParts(input);
  if (parts.size() == 1) {
    Unzip(input);
    return OpensAsPackage(input);
  }
  testing::Files files;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    const bool is_new =
        std::ranges::count(files, parts[i], &testing::Files::value_type::first) == 0;
    if (is_new && IsFileName(parts[i])) files.emplace_back(parts[i], parts[i + 1]);
  }
  const std::string archive = testing::MakeZip(files, {.zip64 = input.size() % 2 == 0});
  const std::optional<testing::Files> unzipped = Unzip(archive);
  Require(!unzipped || *unzipped == files, "an archive gives back what was put in it");
  return OpensAsPackage(archive);
}

Strings PackageSeeds() {
  const std::string folder = "p/data/aotinductor/";
  const testing::Files files = {
      {folder + "model/a.wrapper.so", "library library library"},
      {folder + "model/a.wrapper_metadata.json",
       R"({"AOTI_DEVICE_KEY": "cpu", "AOTI_MACHINE": "x86_64", "AOTI_CPU_ISA": "AVX2"})"},
      {folder + "model/b.kernel.cpp", "kernels"},
      {folder + "other/c.so", ""},
  };
  // "ab", 50 times.
  const std::string stream("\x4b\x4c\x4a\xa4\x39\x04\x00", 7);
  Strings parts;
  for (const auto& [name, content] : files) parts.insert(parts.end(), {name, content});
  return {testing::MakeZip(files), testing::MakeZip(files, {.deflate = true}),
          testing::MakeZip({{"a.so", "library"}}, {.zip64 = true}), JoinParts(parts),
          Concat(kDeflateMark, io::LittleEndian(100, 2), stream)};
}

void CheckTables(const ElfFile& elf) {
  Require(elf.MappedEnd() <= elf.file_size(), "segments lie within the file");
  Require(!elf.Machine().empty(), "a library names its machine");
  for (const Elf64_Sym& symbol : elf.symbols().entries) {
    if (const std::optional<uint64_t> offset = elf.FileOffset(symbol.st_value, symbol.st_size)) {
      Require(*offset <= elf.MappedEnd() && symbol.st_size <= elf.MappedEnd() - *offset,
              "FileOffset gives bytes that are mapped");
    }
  }
  const auto check_name = [&](std::string_view name) {
    Require(name.size() < elf.file_size() && name.find('\0') == std::string_view::npos,
            "a name ends within the file");
  };
  for (const formats::ElfImport& import : elf.imports()) check_name(import.name);
  for (const formats::ElfVersionNeed& need : elf.version_needs()) check_name(need.version);
  std::ranges::for_each(elf.version_definitions(), check_name);
  Accepts([&] { std::ranges::for_each(elf.DynamicStrings(DT_NEEDED), check_name); });
  Accepts([&] {
    for (const Elf64_Sym& symbol : elf.symbols().entries) check_name(elf.SectionName(symbol));
  });
}

bool HasAvx512(std::string_view input) {
  constexpr uint8_t kNop = 0x90;
  std::vector<uint8_t> code(input.begin(), input.end());
  if (!check::HasAvx512Instruction(code)) return false;
  code.insert(code.begin(), kNop);
  code.push_back(kNop);
  Require(check::HasAvx512Instruction(code), "an instruction is found among others");
  return true;
}

// The parts are a library, and optionally its node file and its source. Any other input is taken
// for machine code.
bool CheckLibrary(std::string_view input) {
  const std::vector<std::string_view> parts = SplitParts(input, 3);
  const auto member = [&](size_t i) { return Member("file", ViewMemory(BytesOf(parts[i]))); };
  formats::ModelFiles files{.name = "model", .library = member(0)};
  if (!parts[1].empty()) files.nodes = member(1);
  if (!parts[2].empty()) files.source = member(2);

  std::optional<ElfFile> elf;
  if (!Accepts([&] { elf.emplace(files.library); })) return HasAvx512(input);
  CheckTables(*elf);

  std::optional<CompiledModel> model;
  if (!Accepts([&] { model.emplace(files); })) return false;
  const formats::WeightLocation& weights = model->weights;
  if (weights.storage == WeightStorage::kLibrary || weights.storage == WeightStorage::kAppended) {
    Require(
        weights.offset <= elf->file_size() && weights.bytes <= elf->file_size() - weights.offset,
        "the weights lie within the file");
  }
  Require(weights.storage != WeightStorage::kAppended || weights.offset >= elf->MappedEnd(),
          "appended weights follow the segments");
  Require((model->signature() == nullptr) != model->no_signature_reason.empty(),
          "a model has a signature, or a reason for having none");
  Require(files.nodes || model->op_calls().nodes()->empty(), "op calls come from the node file");
  Require(!model->Device().empty(), "a model has a device");
  return true;
}

Strings LibrarySeeds() {
  const std::string source =
      ": AOTInductorModelBase(0, 1, 1, false) {\nconstants_info_[0].name = \"w\";\n}\n"
      "::run_impl() {\naoti_torch_proxy_executor_call_function();\n}";
  // push rbp; mov rbp, rsp; vaddps zmm0, zmm0, [rdi]; vzeroupper; ret
  const std::string code = "\x55\x48\x89\xe5\x62\xf1\x7c\x48\x58\x07\xc5\xf8\x77\xc3";
  return {code, SmallLibrary(WeightStorage::kLibrary), SmallLibrary(WeightStorage::kAppended),
          JoinParts({SmallLibrary(WeightStorage::kBlob), R"({"nodes": []})", source})};
}

}  // namespace

Target PackageTarget() {
  return {"package",
          CheckPackage,
          PackageSeeds,
          {std::string(kSeparator),
           "PK\1\2",
           "PK\3\4",
           "PK\5\6",
           "PK\6\6",
           "PK\6\7",
           "\177ELF",
           "\x93NUMPY",
           "GGUF",
           "version https://git-lfs",
           "aotinductor/",
           "../",
           "\\",
           "._",
           ".so",
           ".cpp",
           ".json",
           "_weights.blob",
           ".dll",
           ".pt2",
           "data.pkl",
           "constants.pkl",
           "models/model.json"}};
}

Target LibraryTarget() {
  return {"library", CheckLibrary, LibrarySeeds, {"cuLaunchKernel", "aoti_torch_cuda_"}};
}

}  // namespace aoti::fuzz
