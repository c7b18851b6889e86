#include "formats/bounds/untyped_inputs.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "formats/bounds/access_claims.h"

namespace aoti::formats::bounds {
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
    std::vector<Uses> uses(count_);
    for (const Step& step : trace_.steps) {
      for (const auto& [tensor, element_type] : step.operands) {
        const TensorId root = trace_.tensors[tensor].root;
        if (root >= count_) continue;
        if (!result_.dtypes[root]) result_.dtypes[root] = DTypeOf(element_type);
        uses[root].exist = true;
        if (tensor == root) Note(step, root, uses[root]);
      }
    }
    for (size_t i = count_; i-- > 0;) {
      if (!uses[i].exist || uses[i].are_checked) continue;
      if (uses[i].should_cover) {
        result_.claims.push_back({Claim::Kind::kWhole, uses[i].stop_short.value(), i});
      } else {
        result_.unchecked = i;
      }
    }
    return std::move(result_);
  }

 private:
  // Of one input.
  struct Uses {
    bool exist = false;
    bool are_checked = false;        // By an operator, against the result that it is given.
    bool should_cover = false;       // As one of them is no slice or the like.
    std::optional<Term> stop_short;  // That none takes the last element.
  };

  void Note(const Step& step, size_t input, Uses& uses) {
    if (step.kind == Step::Kind::kOperator) {
      uses.are_checked |= step.name.ends_with("_out") || step.name == "aoti_torch_copy_";
    }
    const std::optional<Claim> whole = ClaimWhole(trace_, step, input, count_);
    if (!whole) return;
    uses.stop_short = terms_.And(uses.stop_short.value_or(terms_.True()), whole->term);
    if (MayDropElements(step)) return;
    uses.should_cover = true;
    if (step.kind == Step::Kind::kKernel && !MayReshape(step)) ClaimShape(step, input);
  }

  void ClaimShape(const Step& step, size_t input) {
    for (const Access& access : step.accesses) {
      if (access.tensor != input || !access.index) continue;
      Term fits = FitsCompanion(step, access);
      Term visited = terms_.Constant(1);
      for (const auto [factor, atom] : terms_.Collect(*access.index).moving) {
        const Node counter = terms_[atom];
        if (counter.op == Op::kCounter) visited = terms_.Multiply(visited, counter.operand[0]);
        if (CountsByOne(counter))
          fits = terms_.And(fits, HasStride(input, factor, counter.operand[0]));
      }
      // A kernel's name does not always show that it takes a slice.
      const Term covers = terms_.AtMost(trace_.tensors[input].extent.value(), visited);
      result_.claims.push_back(
          {Claim::Kind::kShape, terms_.Implies(terms_.And(access.when, covers), fits), input});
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

}  // namespace aoti::formats::bounds
