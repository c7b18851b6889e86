#include "formats/source/weight_uses.h"

#include <algorithm>
#include <unordered_map>

#include "base/source_text.h"

namespace aoti::formats {
namespace {

constexpr std::string_view kConstant = "constants_->at(";
constexpr size_t kMostLinearUses = 8;

enum class Role : uint8_t { kOutputsFirst, kDepthFirst, kFilter, kInt4 };

// The kernels behind these functions read that argument only through its packed copy, if it has
// one.
struct Product {
  std::string_view name;
  size_t weight;
  Role role;
};

constexpr std::string_view kPrefix = "aoti_torch_cpu_";
constexpr auto kProducts = std::to_array<Product>({
    {"mm_out", 2, Role::kDepthFirst},
    {"addmm_out", 3, Role::kDepthFirst},
    {"_int_mm_out", 2, Role::kDepthFirst},
    {"_linear_pointwise", 1, Role::kOutputsFirst},
    {"_linear_pointwise_binary", 2, Role::kOutputsFirst},
    {"_mkl_linear", 2, Role::kOutputsFirst},
    {"_weight_int8pack_mm", 1, Role::kOutputsFirst},
    {"_weight_int4pack_mm_cpu_tensor", 1, Role::kInt4},
    {"_qlinear_pointwise_tensor", 3, Role::kDepthFirst},
    {"_qlinear_pointwise_binary_tensor", 3, Role::kDepthFirst},
    {"_qconv_pointwise_tensor", 3, Role::kFilter},
    {"_qconv2d_pointwise_binary_tensor", 3, Role::kFilter},
    {"convolution", 1, Role::kFilter},
    {"mkldnn__convolution_pointwise", 1, Role::kFilter},
    {"mkldnn__convolution_pointwise_binary", 2, Role::kFilter},
    {"mkldnn__convolution_pointwise_binary_", 2, Role::kFilter},
    {"mkldnn__convolution_transpose_pointwise", 1, Role::kFilter},
});

// The arguments of the call whose opening parenthesis `text` starts with.
std::vector<std::string_view> ArgumentsAt(std::string_view text) {
  return TakeList(text, "()").value_or(std::vector<std::string_view>());
}

class UseFinder {
 public:
  // False if the source reaches its constants in a way that is not known.
  bool ReadLine(std::string_view line) {
    if (Contains(line, kConstant)) return ReadDeclaration(line);
    if (ReadPair(line)) return true;
    std::string_view multiplied;
    std::string_view read;
    ReadProduct(line, multiplied, read);
    for (size_t end = 0; end < line.size(); ++end) {
      const size_t start = end;
      while (end < line.size() && IsWordChar(line[end])) ++end;
      WeightUse* const use = Named(line.substr(start, end - start));
      const char* const at = line.data() + start;
      if (use == nullptr) continue;
      use->is_operand |= at == multiplied.data() || at == read.data();
      use->is_only_multiplied &= at == multiplied.data();
    }
    return true;
  }

  WeightUses Take() { return std::move(uses_); }

 private:
  using Pair = std::array<int64_t, 2>;

  WeightUse* Named(std::string_view name) const {
    const auto found = name.empty() ? by_name_.end() : by_name_.find(name);
    return found != by_name_.end() ? found->second : nullptr;
  }

  bool ReadDeclaration(std::string_view line) {
    Consume(line, "[[maybe_unused]]");
    if (!Consume(line, "auto")) return false;
    Consume(line, "&");
    const std::string_view name = TakeWord(line);
    if (name.empty() || !Consume(line, "=") || !Consume(line, kConstant)) return false;
    const std::optional<int64_t> position = TakeInteger(line);
    if (!position || *position < 0 || line != ");") return false;
    WeightUse& use = uses_.try_emplace(*position, std::string(name)).first->second;
    return use.name == name && by_name_.try_emplace(name, &use).first->second == &use;
  }

  // Notes a list of two sizes or strides.
  bool ReadPair(std::string_view line) {
    if (!Consume(line, "static constexpr int64_t ")) return false;
    const std::string_view name = TakeWord(line);
    pairs_.erase(name);
    if (!Consume(line, "[]") || !Consume(line, "=") || !Consume(line, "{")) return false;
    const int64_t first = TakeInteger(line).value_or(-1);
    const int64_t second = Consume(line, ",") ? TakeInteger(line).value_or(-1) : -1;
    if (first < 0 || second < 0 || line != "};") return false;
    pairs_[name] = {first, second};
    return true;
  }

  // `arguments` are those of reinterpret_tensor_wrapper.
  std::optional<LinearUse::View> ReadView(std::vector<std::string_view> arguments) const {
    if (arguments.size() != 5 || arguments[1] != "2") return std::nullopt;
    const auto sizes = pairs_.find(arguments[2]);
    const auto strides = pairs_.find(arguments[3]);
    const std::optional<int64_t> offset = TakeInteger(arguments[4]);
    if (sizes == pairs_.end() || strides == pairs_.end() || offset.value_or(-1) < 0 ||
        !arguments[4].empty()) {
      return std::nullopt;
    }
    return LinearUse::View{sizes->second, strides->second, *offset};
  }

  // Finds the names in the line that are a product's weight, and the factors that go with it.
  void ReadProduct(std::string_view line, std::string_view& multiplied,
                   std::string_view& read) const {
    if (!SkipPast(line, kPrefix)) return;
    const auto* const product = std::ranges::find(kProducts, TakeWord(line), &Product::name);
    if (product == kProducts.end()) return;
    const std::vector<std::string_view> arguments = ArgumentsAt(line);
    if (arguments.size() <= product->weight) return;
    if (product->role == Role::kInt4 && arguments.size() > 3) read = arguments[3];

    std::string_view name = arguments[product->weight];
    LinearUse linear = {.outputs_first = product->role == Role::kOutputsFirst};
    Consume(name, "wrap_with_raii_handle_if_needed(");
    const bool is_view = Consume(name, "reinterpret_tensor_wrapper");
    if (is_view) {
      const std::vector<std::string_view> parts = ArgumentsAt(name);
      name = parts.empty() ? "" : parts[0];
      linear.view = ReadView(parts);
    }
    WeightUse* const use = Named(name);
    if (use == nullptr) return;
    multiplied = name;
    use->is_frozen |= Contains(product->name, "_pointwise") || product->name == "_mkl_linear";
    use->is_filter |= product->role == Role::kFilter;
    if (product->role <= Role::kDepthFirst && is_view == linear.view.has_value() &&
        use->linear.size() < kMostLinearUses && std::ranges::count(use->linear, linear) == 0) {
      use->linear.push_back(linear);
    }
  }

  WeightUses uses_;
  std::unordered_map<std::string_view, WeightUse*> by_name_;
  std::unordered_map<std::string_view, Pair> pairs_;
};

}  // namespace

WeightUses FindWeightUses(std::string_view wrapper) {
  const size_t first = Find(wrapper, kConstant);
  if (first == std::string_view::npos) return {};
  wrapper.remove_prefix(wrapper.rfind('\n', first) + 1);
  UseFinder finder;
  for (std::string_view line = TakeLine(wrapper); !line.empty(); line = TakeLine(wrapper)) {
    if (!line.starts_with("//") && !finder.ReadLine(line)) return {};
  }
  return finder.Take();
}

}  // namespace aoti::formats
