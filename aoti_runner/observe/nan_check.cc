// Stops a run at its first NaN or infinity.

#include <algorithm>
#include <cmath>
#include <complex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "aoti_runner/observe/tools.h"
#include "aoti_runner/observe/values.h"
#include "base/fail.h"
#include "formats/tensors/elements.h"

namespace aoti::observe {
namespace {

// The usual case, quickly: float32 that fills its memory, in any order of the axes.
bool IsPlainlyFinite(const TensorView& tensor) {
  if (tensor.dtype() != DType::kFloat32) return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.sizes()[axis] != 1) axes.emplace_back(tensor.strides()[axis], tensor.sizes()[axis]);
  }
  std::ranges::sort(axes);
  int64_t count = 1;
  for (const auto& [stride, size] : axes) {
    if (stride != count) return false;
    count *= size;
  }
  return std::ranges::all_of(std::span(tensor.data<float>(), count),
                             [](float value) { return std::isfinite(value); });
}

// "a NaN at [0, 3] (2 of 80 elements not finite)", or nothing.
std::optional<std::string> FindNonFinite(const TensorView& anywhere) {
  const io::NumberKind kind = io::KindOf(anywhere.dtype());
  if (kind == io::NumberKind::kInteger || kind == io::NumberKind::kPacked) return std::nullopt;
  const Tensor tensor = OnHost(anywhere);
  if (IsPlainlyFinite(tensor)) return std::nullopt;
  const io::Elements elements(tensor);
  size_t count = 0;
  std::string first;
  for (size_t i = 0; i < elements.size(); ++i) {
    const std::complex<double> value = elements.Value(i);
    if (std::isfinite(value.real()) && std::isfinite(value.imag())) continue;
    if (count++ > 0) continue;
    const bool is_nan = std::isnan(value.real()) || std::isnan(value.imag());
    first = Concat(is_nan ? "a NaN" : "an infinity", " at ", io::Unflatten(i, tensor.sizes()));
  }
  if (count == 0) return std::nullopt;
  return Concat(first, " (", count, " of ", elements.size(), " elements not finite)");
}

std::string ArgumentText(const AotiOpEvent& op, const PlacedTensor& argument) {
  std::string text = Concat("argument ", argument.Place());
  if (op.argument_names == nullptr) return text;
  return Concat(text, " (", op.argument_names[argument.index], ')');
}

void Check(const AotiOpEvent& op, const TensorView& tensor, std::string_view verb,
           std::string_view where, std::string_view hint = "") {
  if (const std::optional<std::string> found = FindNonFinite(tensor)) {
    Fail(ErrorCode::kModelFailed, "op ", op.index, ", ", OpText(op), ", ", verb, ' ', *found,
         " in ", where, ", ", TensorText(tensor), hint);
  }
}

constexpr const char* kOtherOrigins = "an input, a weight or one of the model's own kernels";

class NanCheck final : public Observer {
 public:
  explicit NanCheck(OpFilter filter) : Observer(std::move(filter), Role::kNanCheck) {}

  // An argument that the op may write to can arrive uninitialised, so it is checked afterwards.
  void BeforeOp(const AotiOpEvent& op) override {
    const std::string hint = filter().is_empty() ? Concat("; it comes from ", kOtherOrigins) : "";
    for (const PlacedTensor& argument : ArgumentTensors(op)) {
      if (!argument.tensor.is_read_only()) continue;
      Check(op, argument.tensor, "receives", ArgumentText(op, argument), hint);
    }
  }

  void AfterOp(const AotiOpEvent& op) override {
    if (op.error != nullptr) return;
    for (const PlacedTensor& result : ResultTensors(op)) {
      Check(op, result.tensor, "produces", "result " + result.Place());
    }
    for (const PlacedTensor& argument : WrittenTensors(op)) {
      Check(op, argument.tensor, "leaves", ArgumentText(op, argument));
    }
  }

  void AfterRun(const AotiRunEvent& run) override {
    if (!filter().only_excludes()) return;
    for (const PlacedTensor& output : FindTensors({run.outputs, run.num_outputs})) {
      if (const std::optional<std::string> found = FindNonFinite(output.tensor)) {
        Fail(ErrorCode::kModelFailed, "output ", output.index, " holds ", *found,
             "; it comes from ", filter().is_empty() ? "" : "an operator that is not checked, ",
             kOtherOrigins);
      }
    }
  }
};

}  // namespace

std::shared_ptr<Observer> MakeNanCheck(OpFilter filter) {
  return std::make_shared<NanCheck>(std::move(filter));
}

}  // namespace aoti::observe
