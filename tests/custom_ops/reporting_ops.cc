#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "tests/custom_ops/matrix_ops.h"

namespace aoti::testing {
namespace {

using std::optional;
using std::string_view;

constexpr int64_t kReportBytes = 512;

// Indexed by PyTorch's run-time numbers, and spelled as Python prints them.
constexpr std::array kLayouts = {"strided",    "sparse_coo", "sparse_csr", "_mkldnn",
                                 "sparse_csc", "sparse_bsr", "sparse_bsc"};
constexpr std::array kMemoryFormats = {"contiguous_format", "preserve_format", "channels_last",
                                       "channels_last_3d"};

string_view DeviceName(DeviceType type) {
  if (type == DeviceType::kCpu) return "cpu";
  if (type == DeviceType::kCuda) return "cuda";
  if (type == DeviceType::kMeta) return "meta";
  if (type == DeviceType::kXpu) return "xpu";
  return type == DeviceType::kMps ? "mps" : "unknown device";
}

// Prints values as `_describe` does in Python.
class Printer {
 public:
  explicit Printer(const Tensor& report)
      : next_(static_cast<char*>(report.mutable_raw_data())), end_(next_ + report.numel()) {
    std::fill(next_, end_, '\0');
  }

  template <typename... Values>
  void PrintAll(const Values&... values) {
    int count = 0;
    Append("[");
    ((Append(count++ == 0 ? "" : " "), Print(values)), ...);
    Append("]");
  }

 private:
  void Append(string_view text) {
    if (std::ssize(text) > end_ - next_) throw std::length_error("the report is too long");
    next_ = std::ranges::copy(text, next_).out;
  }

  void Print(int64_t value) { next_ = std::to_chars(next_, end_, value).ptr; }
  void Print(bool value) { Append(value ? "True" : "False"); }
  void Print(DType value) { Append(Name(value)); }
  void Print(Layout value) { Append(kLayouts.at(static_cast<size_t>(value))); }
  void Print(MemoryFormat value) { Append(kMemoryFormats.at(static_cast<size_t>(value))); }
  void Print(Scalar value) {
    if (value.is_bool()) return Print(value.to<bool>());
    value.is_float() ? Print(value.to<double>()) : Print(value.to<int64_t>());
  }

  void Print(double value) {
    next_ = std::to_chars(next_, end_, value, std::chars_format::general, 17).ptr;
    Append("f");
  }

  void Print(string_view value) {
    Append("'");
    Append(value);
    Append("'");
  }

  void Print(Device value) {
    Append(DeviceName(value.type));
    if (value.index == -1) return;
    Append(":");
    Print(int64_t{value.index});
  }

  void Print(const TensorView& tensor) {
    Append("Tensor");
    Print(tensor.sizes());
    Append("[");
    for (int64_t i = 0; i < tensor.numel(); ++i) {
      int64_t offset = 0;
      int64_t rest = i;
      for (auto dim = static_cast<int64_t>(tensor.rank()); dim-- > 0; rest /= tensor.size(dim)) {
        offset += rest % tensor.size(dim) * tensor.stride(dim);
      }
      Append(i == 0 ? "" : " ");
      Print(double{tensor.data<float>()[offset]});
    }
    Append("]");
  }

  template <typename T>
  void Print(const optional<T>& value) {
    value ? Print(*value) : Append("None");
  }

  template <template <typename> class Sequence, typename T>
  void Print(const Sequence<T>& items)
    requires requires { items.size(); }
  {
    Append("[");
    for (size_t i = 0; i < items.size(); ++i) {
      Append(i == 0 ? "" : " ");
      Print(items[i]);
    }
    Append("]");
  }

  char* next_;
  char* end_;
};

template <typename... Arguments>
void DefineReporter(OpDefiner& ops, const char* name, const char* schema = nullptr) {
  const auto report = [](Context& context, TensorView x, Arguments... arguments) {
    Tensor text = context.Empty(DType::kUInt8, {kReportBytes});
    Printer(text).PrintAll(x, arguments...);
    return text;
  };
  ops.Def(name, report, schema);
}

}  // namespace

void DefineReportingOps(OpDefiner& ops) {
  using Ints = Span<int64_t>;
  using Tensors = List<TensorView>;
  DefineReporter<optional<TensorView>, Tensors, optional<Tensors>, List<optional<TensorView>>>(
      ops, "matrix::tensors");
  DefineReporter<int64_t, int64_t, double, bool, string_view, Scalar>(ops, "matrix::values");
  DefineReporter<Ints, Ints, Span<double>, List<bool>, List<string_view>>(ops, "matrix::lists");
  DefineReporter<List<Scalar>, int64_t>(ops, "matrix::scalars");
  DefineReporter<optional<int64_t>, optional<int64_t>, optional<double>, optional<bool>,
                 optional<string_view>, optional<Scalar>>(ops, "matrix::optionals");
  DefineReporter<optional<Ints>, optional<Ints>, optional<Span<double>>, optional<List<bool>>,
                 optional<List<string_view>>>(ops, "matrix::optional_lists");
  DefineReporter<DType, Layout, MemoryFormat, Device>(ops, "matrix::enums");
  DefineReporter<optional<DType>, optional<Layout>, optional<MemoryFormat>, optional<Device>>(
      ops, "matrix::optional_enums");
  DefineReporter<int64_t, double, int64_t, double, string_view, bool, Ints, optional<DType>,
                 int64_t>(
      ops, "matrix::defaults",
      "(Tensor x, int a=3, float b=0.5, *, int c=7, float d=1.5, str e='text', bool f=True, "
      "int[] g=[1, 2], ScalarType? h=None, int i=9) -> Tensor");
}

}  // namespace aoti::testing
