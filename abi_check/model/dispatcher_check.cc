#include "abi_check/model/dispatcher_check.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>

#include "abi_check/x86/x86_code.h"
#include "base/fail.h"
#include "base/source_text.h"
#include "proxy_executor/stable/linked_library.h"

namespace aoti::check {
namespace {

constexpr std::string_view kNamespace = "aten::";

struct Segment {
  uint64_t address;
  std::string_view bytes;
  bool is_code;
};

std::vector<Segment> SegmentsOf(const shim::LibraryImage& image) {
  std::vector<Segment> segments;
  for (const Elf64_Phdr& segment : image.elf().segments().entries) {
    for (const shim::LibraryImage::Chunk& chunk : image.chunks()) {
      const uint64_t into = segment.p_offset - chunk.offset;
      if (segment.p_type != PT_LOAD || into >= chunk.size) continue;
      const std::string_view bytes(reinterpret_cast<const char*>(chunk.bytes.get()), chunk.size);
      segments.push_back(
          {segment.p_vaddr, bytes.substr(into, segment.p_filesz), (segment.p_flags & PF_X) != 0});
    }
  }
  return segments;
}

// The C string that `bytes` begin with, if it is one word or empty.
std::optional<std::string_view> WordAt(std::string_view bytes) {
  const auto length =
      static_cast<size_t>(std::ranges::find_if_not(bytes, IsWordChar) - bytes.begin());
  if (length == bytes.size() || bytes[length] != '\0') return std::nullopt;
  return bytes.substr(0, length);
}

std::optional<std::string_view> WordAt(const std::vector<Segment>& segments, uint64_t address) {
  for (const Segment& segment : segments) {
    const uint64_t into = address - segment.address;
    if (into < segment.bytes.size()) return WordAt(segment.bytes.substr(into));
  }
  return std::nullopt;
}

// Each C string such as "aten::sort", by its address.
std::map<uint64_t, std::string> FindBaseNames(const std::vector<Segment>& segments) {
  std::map<uint64_t, std::string> names;
  for (const Segment& segment : segments) {
    for (std::string_view rest = segment.bytes; SkipPast(rest, kNamespace);) {
      const std::string_view word = WordAt(rest).value_or("");
      const uint64_t offset = segment.bytes.size() - rest.size() - kNamespace.size();
      if (!word.empty()) names.emplace(segment.address + offset, Concat(kNamespace, word));
    }
  }
  return names;
}

bool HasOverloadOf(const Names& ops, const std::string& base) {
  const auto next = ops.lower_bound(base + '.');
  return ops.contains(base) || (next != ops.end() && next->starts_with(base + '.'));
}

// An overload's name is a string of its own. Where the code does not show which goes with a base
// name, any overload of that will do.
Names FindMissing(const shim::LibraryImage& image, const Names& ops) {
  const std::vector<Segment> segments = SegmentsOf(image);
  const std::map<uint64_t, std::string> bases = FindBaseNames(segments);
  Names missing;
  for (const std::string& base : std::views::values(bases)) {
    if (!HasOverloadOf(ops, base)) missing.insert(base);
  }
  for (const Segment& segment : segments) {
    if (!segment.is_code) continue;
    const std::span code(reinterpret_cast<const uint8_t*>(segment.bytes.data()),
                         segment.bytes.size());
    for (const auto& [first, second] : FindAddressPairs(code, segment.address)) {
      const auto base = bases.find(first);
      const std::optional<std::string_view> overload = WordAt(segments, second);
      if (base == bases.end() || !overload || !HasOverloadOf(ops, base->second)) continue;
      const std::string name = Concat(base->second, overload->empty() ? "" : ".", *overload);
      if (!ops.contains(name)) missing.insert(name);
    }
  }
  return missing;
}

bool CallsDispatcher(const formats::ElfFile& elf) {
  return std::ranges::any_of(elf.imports(), [](const formats::ElfImport& import) {
    return Contains(import.name, "torch_call_dispatcher");
  });
}

}  // namespace

std::vector<std::string> NoteMissingDispatcherOps(const proxy::OpRegistry& ops,
                                                  const Target& target) {
  std::vector<std::string> notes;
  for (const proxy::stable::LinkedLibrary* library : ops.linked_libraries()) {
    if (!CallsDispatcher(library->image->elf())) continue;
    Names known = target.OpNames();
    for (const std::string& name : std::views::keys(ops.ops())) known.insert(name);
    const Names missing = FindMissing(*library->image, known);
    if (missing.empty()) continue;
    notes.push_back(Concat(library->path, " calls ops that this runtime lacks: ", Join(missing),
                           "; a run that reaches one will fail, unless a plugin supplies it"));
  }
  std::ranges::sort(notes);
  return notes;
}

}  // namespace aoti::check
