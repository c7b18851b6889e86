#include "schemas/bounds/untyped_inputs.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "schemas/bounds/access_claims.h"

namespace aoti::schemas::bounds {
namespace {

// The rows of an input are looked for among so many of its dimensions.
constexpr size_t kMaxDims = 12;

std::optional<DType> DTypeOf(std::string_view element_type) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, DType>>({
      {"float", DType::kFloat32},
      {"double", DType::kFloat64},
      {"half", DType::kFloat16},
      {"Half", DType::kFloat16},
      {"BFloat16", DType::kBFloat16},
  });
  for (const auto& [name, dtype] : kNames) {
    if (name == element_type) return dtype;
  }
  if (element_type.ends_with("_t")) element_type.remove_suffix(2);
  return DTypeFromName(element_type);
}

class Reader {
 public:
  Reader(Trace& trace, size_t count) : trace_(trace), terms_(trace.terms), count_(count) {}

  UntypedInputs Read() {
    result_.dtypes.resize(count_);
    std::vector<bool> is_used(count_);
    std::vector<bool> is_measured(count_);
    for (const Step& step : trace_.steps) {
      for (const auto& [tensor, element_type] : step.operands) {
        const TensorId root = trace_.tensors[tensor].root;
        if (root >= count_) continue;
        if (!result_.dtypes[root]) result_.dtypes[root] = DTypeOf(element_type);
        is_used[root] = true;
        if (tensor == root && Measures(step, root)) is_measured[root] = true;
      }
    }
    for (size_t i = count_; i-- > 0;) {
      if (is_used[i] && !is_measured[i]) result_.unchecked = i;
    }
    return std::move(result_);
  }

 private:
  // Whether the step, or a claim that this adds, notices an input of the wrong size.
  bool Measures(const Step& step, size_t input) {
    if (step.kind == Step::Kind::kOperator) {
      // Such an operator holds its operands to the result that it is given.
      return step.name.ends_with("mm_out") || step.name == "aoti_torch_copy_";
    }
    if (MayDropElements(step)) return false;
    const std::optional<Claim> whole = ClaimWhole(trace_, step, input, count_);
    if (!whole) return false;
    result_.claims.push_back(*whole);
    if (step.kind == Step::Kind::kKernel && !MayReshape(step)) ClaimShape(step, input);
    return true;
  }

  void ClaimShape(const Step& step, size_t input) {
    for (const Access& access : step.accesses) {
      if (access.tensor != input || !access.index) continue;
      Term fits = FitsCompanion(step, access);
      for (const auto [factor, atom] : terms_.Collect(*access.index).moving) {
        if (CountsByOne(terms_[atom])) {
          fits = terms_.And(fits, HasStride(input, factor, terms_[atom].operand[0]));
        }
      }
      result_.claims.push_back({Claim::Kind::kShape, terms_.Implies(access.when, fits), input});
    }
  }

  // Tensors that a kernel goes through side by side have one shape, unless it merges two loops.
  Term FitsCompanion(const Step& step, const Access& access) {
    std::optional<Term> fits_one;
    for (const Access& other : step.accesses) {
      const TracedTensor& tensor = trace_.tensors[other.tensor];
      if (other.index != access.index || !tensor.layout) continue;
      Term fits = terms_.True();
      for (size_t d = 0; d < tensor.layout->sizes.size(); ++d) {
        fits = terms_.And(
            fits, HasStride(access.tensor, tensor.layout->strides[d], tensor.layout->sizes[d]));
      }
      fits_one = fits_one ? terms_.Or(*fits_one, fits) : fits;
    }
    return fits_one.value_or(terms_.True());
  }

  Term HasStride(size_t input, Term stride, Term size) {
    Term found = terms_.Less(size, terms_.Constant(2));
    for (size_t d = 0; d < kMaxDims; ++d) {
      found = terms_.Or(found, terms_.Equal(stride, trace_.Give({Given::Kind::kStride, input, d})));
    }
    return found;
  }

  Trace& trace_;
  Terms& terms_;
  size_t count_;
  UntypedInputs result_;
};

}  // namespace

UntypedInputs ReadUntypedInputs(Trace& trace, size_t count) { return Reader(trace, count).Read(); }

}  // namespace aoti::schemas::bounds
