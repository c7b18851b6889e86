#include "formats/source/kernel_source.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <map>

#include "base/source_text.h"

namespace aoti::formats {
namespace {

constexpr std::string_view kKernelStart = "extern \"C\"";
constexpr std::string_view kParallel = "pragma omp parallel";
constexpr std::string_view kThreadId = "get_thread_num";

// PyTorch generates no region for a team of one, so its arrays have at least two entries.
constexpr TeamRule kUnrecognised = {.at_most = 2, .keeps_named_size = true};

// Operators that PyTorch never lowers to a reduction. Matrix products and pooling can be.
constexpr auto kNeverReduce =
    std::to_array<std::string_view>({"_native_batch_norm_legit_no_training",
                                     "_to_copy",
                                     "_unsafe_index",
                                     "_unsafe_view",
                                     "abs",
                                     "add",
                                     "arange",
                                     "cat",
                                     "clamp",
                                     "clamp_max",
                                     "clamp_min",
                                     "clone",
                                     "constant_pad_nd",
                                     "convolution",
                                     "copy",
                                     "cos",
                                     "div",
                                     "elu",
                                     "embedding",
                                     "eq",
                                     "erf",
                                     "exp",
                                     "expand",
                                     "full",
                                     "gather",
                                     "ge",
                                     "gelu",
                                     "gt",
                                     "hardsigmoid",
                                     "hardswish",
                                     "hardtanh",
                                     "index",
                                     "le",
                                     "leaky_relu",
                                     "log",
                                     "lt",
                                     "masked_fill",
                                     "maximum",
                                     "minimum",
                                     "mul",
                                     "ne",
                                     "neg",
                                     "ones",
                                     "permute",
                                     "pow",
                                     "reciprocal",
                                     "relu",
                                     "rsqrt",
                                     "select",
                                     "sigmoid",
                                     "silu",
                                     "sin",
                                     "slice",
                                     "split",
                                     "sqrt",
                                     "squeeze",
                                     "stack",
                                     "sub",
                                     "t",
                                     "tanh",
                                     "transpose",
                                     "unsqueeze",
                                     "view",
                                     "where",
                                     "zeros"});

// The thread count after `marker`; 0 if there is none or it is not a literal.
unsigned CountAfter(std::string_view text, std::string_view marker) {
  const int64_t count = SkipPast(text, marker) ? TakeInteger(text).value_or(0) : 0;
  return static_cast<unsigned>(std::clamp<int64_t>(count, 0, std::numeric_limits<int>::max()));
}

// Whether each use of `tid` only stores or combines a reduction's partial results.
bool OnlyReducesByThread(std::string_view code) {
  for (std::string_view rest = code; SkipPast(rest, "tid");) {
    const std::string_view before = code.substr(0, code.size() - rest.size() - 3);
    const bool is_word = (before.empty() || !IsWordChar(before.back())) &&
                         (rest.empty() || !IsWordChar(rest.front()));
    if (!is_word || (before.ends_with("_arr[") && rest.starts_with(']'))) continue;
    if (!before.ends_with("for (int ") || !SkipPast(rest, "\n")) return false;
  }
  return true;
}

// `region` runs from just after one parallel pragma to the next.
TeamRule ReadRegion(std::string_view region, std::string_view kernel) {
  if (!Contains(region, kThreadId)) return {};
  if (Contains(region, "const int tid = omp_get_thread_num();")) {
    // A GEMM template in which each thread id stands for one block of the output.
    unsigned threads = CountAfter(region.substr(0, region.find('\n')), "num_threads(");
    if (threads == 0) threads = CountAfter(kernel, "constexpr int64_t num_threads = ");
    return threads != 0 ? TeamRule{threads, threads, true} : kUnrecognised;
  }
  if (!SkipPast(region, "int tid = omp_get_thread_num();") || Contains(region, kThreadId) ||
      !OnlyReducesByThread(region)) {
    return kUnrecognised;
  }
  if (!Contains(region, "_arr[tid]")) return {};
  if (Contains(region, "tid < max_threads;")) return {.at_most_requested = true};
  // The loop that combines a reduction's partial results gives their number. Those of absent
  // threads hold the identity, so a smaller team is right too.
  const unsigned threads = CountAfter(region, "for (int tid = 0; tid < ");
  return threads != 0 ? TeamRule{.at_most = threads} : kUnrecognised;
}

TeamRule ReadCode(std::string_view code) {
  TeamRule rule;
  if (Contains(code.substr(0, Find(code, kParallel)), kThreadId)) {
    // The attention template has scratch space for each thread, and leaves the region to ATen.
    const unsigned threads = CountAfter(code, "int64_t num_thread = ");
    rule = threads != 0 ? TeamRule{.at_most = threads} : kUnrecognised;
  }
  for (std::string_view rest = code; SkipPast(rest, kParallel);) {
    rule.Tighten(ReadRegion(rest.substr(0, Find(rest, kParallel)), code));
  }
  return rule;
}

// The length of the function that `text` starts with; 0 if it is only declared.
size_t DefinitionLength(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ';' && depth == 0) break;
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
  }
  return 0;
}

std::string_view KernelName(std::string_view kernel) {
  const std::string_view head = Trim(kernel.substr(0, kernel.find('(')));
  return head.substr(head.find_last_of(" \n") + 1);
}

// A kernel is named after its operators: "cpp_fused_add_relu_3".
bool NamesNoReduction(std::string_view name) {
  if (!Consume(name, "cpp_fused_")) return false;
  do {
    size_t longest = 0;
    for (const std::string_view op : kNeverReduce) {
      if (name.starts_with(op) && name.substr(op.size()).starts_with('_')) {
        longest = std::max(longest, op.size());
      }
    }
    if (longest == 0) return false;
    name.remove_prefix(longest + 1);
  } while (!std::ranges::all_of(name, IsDigit));
  return true;
}

}  // namespace

void TeamRule::Tighten(const TeamRule& other) {
  if (at_most == 0 || (other.at_most != 0 && other.at_most < at_most)) at_most = other.at_most;
  at_least = std::max(at_least, other.at_least);
  keeps_named_size |= other.keeps_named_size;
  at_most_requested |= other.at_most_requested;
}

TeamRules::TeamRules(std::string_view source, const std::vector<ExportedFunction>& functions) {
  // Source without a region may be a wrapper whose kernels' file was taken out.
  Contains(source, kParallel) ? ReadSource(source, functions) : ReadNames(functions);
  std::erase_if(kernels_, [&](const Kernel& kernel) { return kernel.rule == strictest_; });
  std::ranges::sort(kernels_, {}, &Kernel::begin);
}

void TeamRules::ReadSource(std::string_view source,
                           const std::vector<ExportedFunction>& functions) {
  std::map<std::string_view, TeamRule> rules;
  // For code that cannot be located, and so may have been inlined into any kernel.
  TeamRule everywhere = ReadCode(source.substr(0, Find(source, kKernelStart)));
  while (SkipPast(source, kKernelStart)) {
    const std::string_view text = source.substr(0, Find(source, kKernelStart));
    const std::string_view kernel = text.substr(0, DefinitionLength(text));
    if (!kernel.empty()) rules[KernelName(kernel)].Tighten(ReadCode(kernel));
    everywhere.Tighten(ReadCode(text.substr(kernel.size())));
  }
  for (const ExportedFunction& function : functions) {
    const auto found = rules.find(function.name);
    if (found == rules.end()) continue;
    kernels_.push_back({function.address, function.address + function.size, found->second});
    rules.erase(found);
  }
  for (const auto& [name, rule] : rules) everywhere.Tighten(rule);
  strictest_ = everywhere;
  for (Kernel& kernel : kernels_) {
    kernel.rule.Tighten(everywhere);
    strictest_.Tighten(kernel.rule);
  }
}

void TeamRules::ReadNames(const std::vector<ExportedFunction>& functions) {
  strictest_ = kUnrecognised;
  for (const ExportedFunction& function : functions) {
    if (!NamesNoReduction(function.name)) continue;
    // A GEMM template is named after its epilogue. One that needs its team has a clause.
    kernels_.push_back(
        {function.address, function.address + function.size, {.keeps_named_size = true}});
  }
}

const TeamRule& TeamRules::At(uint64_t address) const {
  const auto after = std::ranges::upper_bound(kernels_, address, {}, &Kernel::begin);
  const bool inside = after != kernels_.begin() && address < std::prev(after)->end;
  return inside ? std::prev(after)->rule : strictest_;
}

}  // namespace aoti::formats
