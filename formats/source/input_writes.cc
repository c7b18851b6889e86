#include "formats/source/input_writes.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/source_text.h"

namespace aoti::formats {
namespace {

// How far from a name its context is examined, which keeps the scan linear.
constexpr size_t kContextBytes = 1024;

// Functions whose result is their first argument, or a view of it.
constexpr auto kWrappers = std::to_array<std::string_view>({
    "reinterpret_tensor_wrapper(",
    "wrap_with_raii_handle_if_needed(",
    "RAIIAtenTensorHandle(",
    "&temporary_reference(",
    "std::move(",
});

constexpr auto kReadingMethods = std::to_array<std::string_view>({
    ".reset()",
    ".sizes()",
    ".strides()",
    ".size(",
    ".stride(",
});

// The text on either side of an expression, within its line.
struct Use {
  std::string_view before;
  std::string_view after;
  bool starts_line = false;  // Whether `before` reaches back that far.
};

std::string_view LastWord(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && IsWordChar(text[start - 1])) --start;
  return text.substr(start);
}

// Widens `use` to the outermost expression that still denotes the same memory.
Use Unwrap(Use use) {
  while (true) {
    Consume(use.after, ".get()");
    const auto* wrapper = std::ranges::find_if(
        kWrappers, [&](std::string_view name) { return use.before.ends_with(name); });
    if (wrapper == kWrappers.end()) return use;
    size_t end = 0;
    for (int depth = 1; depth > 0; ++end) {
      if (end == use.after.size()) return {};
      if (use.after[end] == '(') ++depth;
      if (use.after[end] == ')') --depth;
    }
    use.before.remove_suffix(wrapper->size());
    use.after.remove_prefix(end);
  }
}

// The "const float" of "(const float*)(" + name + ".data_ptr())". Empty for any other use.
std::string_view KernelElementType(Use use) {
  if (!use.after.starts_with(".data_ptr())") || !use.before.ends_with("*)(")) return {};
  use.before.remove_suffix(3);
  const size_t cast = use.before.rfind('(');
  return cast != std::string_view::npos ? use.before.substr(cast + 1) : std::string_view();
}

// For each function that launches one of the compiler's Triton kernels, which arguments it only
// reads.
using KernelReads = std::unordered_map<std::string_view, std::vector<bool>>;

// Each is defined as "void call_triton_NAME(", and then a parameter on each line.
KernelReads ReadKernelLaunchers(std::string_view text) {
  constexpr std::string_view kBefore = "static inline void ";
  KernelReads launchers;
  while (SkipPast(text, kBefore)) {
    const std::string_view name = TakeWord(text);
    if (!name.starts_with("call_triton_") || !Consume(text, "(")) continue;
    std::vector<bool>& reads = launchers[name];
    for (std::string_view line = TakeLine(text); line.ends_with(','); line = TakeLine(text)) {
      reads.push_back(line.starts_with("const in_ptr"));
    }
  }
  return launchers;
}

// The functions that the source calls.
struct Callees {
  KernelReads launchers;
  EffectLookup effect_of;
};

bool IsReadBy(std::string_view function, size_t position, const Callees& callees) {
  if (const auto found = callees.launchers.find(function); found != callees.launchers.end()) {
    return position < found->second.size() && found->second[position];
  }
  if (function == "assert_size_stride") return true;  // The model defines it.
  const Effect effect = callees.effect_of(function);
  return effect == Effect::kOnlyReads || (effect == Effect::kWritesFirst && position > 0);
}

bool IsReadOperand(const Use& use, const Callees& callees) {
  if (!use.after.starts_with(',') && !use.after.starts_with(')')) return false;
  int depth = 0;
  size_t position = 0;
  for (size_t i = use.before.size(); i-- > 0;) {
    const char c = use.before[i];
    if (c == ')' || c == '}') ++depth;
    if (c == ',' && depth == 0) ++position;
    if ((c != '(' && c != '{') || depth-- > 0) continue;
    return IsReadBy(LastWord(use.before.substr(0, i)), position, callees);
  }
  return false;
}

bool IsReturned(Use use) {
  Consume(use.after, ".release()");
  return use.starts_line && Consume(use.before, "output_handles[") && TakeInteger(use.before) &&
         use.before == "] = " && use.after.starts_with(';');
}

// A model for a GPU tests each input's alignment, and replaces one that fails with a copy.
bool IsRealigned(const Use& use) {
  return use.after.starts_with(".data_ptr()) & (") ||
         (use.after.starts_with(" = std::move(RAIIAtenTensorHandle(") &&
          use.after.ends_with("_aligned));"));
}

bool IsRead(const Use& use, const Callees& callees) {
  return std::ranges::any_of(kReadingMethods,
                             [&](std::string_view name) { return use.after.starts_with(name); }) ||
         KernelElementType(use).starts_with("const ") || IsReturned(use) || IsRealigned(use) ||
         IsReadOperand(use, callees);
}

// For a use that is not a read.
bool IsCertainWrite(const Use& use, const Callees& callees) {
  const std::string_view callee = use.before.substr(0, use.before.size() - 1);
  return !KernelElementType(use).empty() ||
         (use.before.ends_with('(') && callees.effect_of(LastWord(callee)) == Effect::kWritesFirst);
}

// The "alias" of "auto alias = <use>;", or nothing.
std::string_view DefinedAlias(Use use) {
  if (!use.starts_line || !Consume(use.before, "auto ") || !use.after.starts_with(';')) return {};
  const std::string_view alias = TakeWord(use.before);
  return use.before == " = " ? alias : std::string_view();
}

class WriteFinder {
 public:
  WriteFinder(std::span<const std::string> argument_names, Callees callees)
      : callees_(std::move(callees)),
        unpacked_(argument_names.size()),
        written_(argument_names.size()) {
    for (size_t i = 0; i < argument_names.size(); ++i) Track(argument_names[i], i);
  }

  void Read(std::string_view text) {
    for (std::string_view line = TakeLine(text); !line.empty(); line = TakeLine(text)) {
      if (!line.starts_with("//")) ReadLine(line);
    }
  }

  // An input that is not unpacked in the known way is reached in some other.
  void DistrustPacked() {
    for (size_t i = 0; i < written_.size(); ++i) {
      if (!unpacked_[i]) Note(i, Writes::kPerhaps);
    }
  }

  const std::vector<Writes>& written() const { return written_; }

 private:
  void ReadLine(std::string_view line) {
    for (size_t end = 0; end < line.size(); ++end) {
      const size_t start = end;
      while (end < line.size() && IsWordChar(line[end])) ++end;
      if (end == start || !initials_[static_cast<unsigned char>(line[start])]) continue;
      const auto found = input_of_.find(line.substr(start, end - start));
      if (found == input_of_.end()) continue;
      const size_t back = std::min(start, kContextBytes);
      ReadUse(found->second, {.before = line.substr(start - back, back),
                              .after = line.substr(end, kContextBytes),
                              .starts_line = back == start});
    }
  }

  void Note(size_t input, Writes writes) { written_[input] = std::max(written_[input], writes); }

  void Track(std::string_view name, size_t input) {
    if (name.empty()) return;
    initials_[static_cast<unsigned char>(name.front())] = true;
    const size_t owner = input_of_.try_emplace(name, input).first->second;
    if (owner == input) return;
    Note(owner, Writes::kPerhaps);  // Scopes are not followed.
    Note(input, Writes::kPerhaps);
  }

  void ReadUse(size_t input, const Use& name) {
    if (written_[input] == Writes::kCertainly) return;
    if (name.after.starts_with(" = constants_->at(")) return;
    if (name.before == "auto " && name.after.starts_with(" = std::move(inputs[")) {
      unpacked_[input] = true;
      return;
    }
    const Use use = Unwrap(name);
    if (const std::string_view alias = DefinedAlias(use); !alias.empty()) {
      Track(alias, input);
    } else if (!IsRead(use, callees_)) {
      Note(input, IsCertainWrite(use, callees_) ? Writes::kCertainly : Writes::kPerhaps);
    }
  }

  Callees callees_;
  std::unordered_map<std::string_view, size_t> input_of_;  // By argument or alias.
  std::bitset<256> initials_;                              // Of those names, to spare most lookups.
  std::vector<bool> unpacked_;
  std::vector<Writes> written_;
};

}  // namespace

std::vector<Writes> FindWrittenInputs(std::string_view run_impl,
                                      std::span<const std::string> argument_names,
                                      EffectLookup effect_of, std::string_view preamble) {
  WriteFinder finder(argument_names, {ReadKernelLaunchers(preamble), effect_of});
  finder.Read(run_impl);
  finder.DistrustPacked();
  return finder.written();
}

std::vector<Writes> FindWrittenWeights(std::string_view run_impl,
                                       std::span<const std::string> names, EffectLookup effect_of,
                                       std::string_view preamble) {
  WriteFinder finder(names, {ReadKernelLaunchers(preamble), effect_of});
  finder.Read(run_impl);
  return finder.written();
}

}  // namespace aoti::formats
