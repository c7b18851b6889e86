#include "aoti_runner/observe/values.h"

#include <aoti/device.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"
#include "formats/tensors/dense.h"

namespace aoti::observe {
namespace {

// In the order of AotiLayout and of AotiMemoryFormat.
constexpr std::array kLayouts = {"strided",    "sparse_coo", "sparse_csr", "mkldnn",
                                 "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"};
constexpr std::array kMemoryFormats = {"contiguous_format", "preserve_format", "channels_last",
                                       "channels_last_3d"};

std::string EnumText(Span<const char*> names, int64_t number) {
  return static_cast<size_t>(number) < names.size() ? names[number] : Concat(number);
}

// The fewest digits that read back as `number`, and never those of an integer.
std::string FloatText(double number) {
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

template <typename Item>
std::string ListText(const Item* items, size_t size, const auto& text_of) {
  std::vector<std::string> texts;
  texts.reserve(size);
  for (const Item& item : Span<Item>(items, size)) texts.push_back(text_of(item));
  return Concat('[', Join(texts), ']');
}

TensorView ViewOf(const AotiValue& value) {
  return TensorView(value.as.tensor->dl_tensor, value.as.tensor->flags);
}

}  // namespace

std::string PlacedTensor::Place() const { return item ? Concat(index, '.', *item) : Concat(index); }

std::vector<PlacedTensor> FindTensors(Span<AotiValue> values) {
  std::vector<PlacedTensor> tensors;
  for (size_t index = 0; index < values.size(); ++index) {
    const AotiValue& value = values[index];
    if (value.kind == AOTI_VALUE_TENSOR) tensors.push_back({ViewOf(value), index, std::nullopt});
    for (size_t item = 0; value.kind == AOTI_VALUE_LIST && item < value.size; ++item) {
      const AotiValue& element = value.as.items[item];
      if (element.kind == AOTI_VALUE_TENSOR) tensors.push_back({ViewOf(element), index, item});
    }
  }
  return tensors;
}

std::vector<PlacedTensor> ArgumentTensors(const AotiOpEvent& op) {
  return FindTensors({op.arguments, op.num_arguments});
}

std::vector<PlacedTensor> ResultTensors(const AotiOpEvent& op) {
  return FindTensors({op.results, op.num_results});
}

std::vector<PlacedTensor> WrittenTensors(const AotiOpEvent& op) {
  std::vector<PlacedTensor> tensors = ArgumentTensors(op);
  std::erase_if(tensors, [](const PlacedTensor& found) { return found.tensor.is_read_only(); });
  return tensors;
}

Tensor OnHost(const TensorView& tensor) {
  const shim::Tensor view = shim::BorrowFromDLPack(tensor.dlpack());
  if (view.device().type != DeviceType::kCuda) return Tensor(shim::ExportToDLPack(view));
  // The run's stream is no longer current when it has ended.
  shim::cuda::DeviceGuard(view.device().index).library().SynchronizeDevice();
  const shim::Tensor copy = shim::Tensor::EmptyStrided(view.dtype(), view.sizes(), view.strides());
  std::fill_n(copy.data<char>(), copy.storage().nbytes(), 0);  // A recording holds the gaps too.
  shim::CopyElements(copy, view);
  return Tensor(shim::ExportToDLPack(copy));
}

std::vector<AotiValue> HostValues::Convert(Span<AotiValue> values) {
  std::vector<AotiValue> converted = values.ToVector();
  for (AotiValue& value : converted) {
    if (value.kind == AOTI_VALUE_LIST) {
      value.as.items = lists_.emplace_back(Convert({value.as.items, value.size})).data();
    } else if (value.kind == AOTI_VALUE_TENSOR && ViewOf(value).device().device_type == kDLCUDA) {
      const uint64_t flags = value.as.tensor->flags;
      value.as.tensor =
          &descriptions_.emplace_back(tensors_.emplace_back(OnHost(ViewOf(value))).dlpack());
      value.as.tensor->flags = flags;
    }
  }
  return converted;
}

std::string TensorText(const TensorView& tensor) {
  const DLDevice device = tensor.device();
  return Concat(io::TypeName(tensor), ' ',
                device.device_type == kDLCUDA ? Concat("cuda:", device.device_id) : "cpu",
                " strides=[", Join(tensor.strides()), ']');
}

std::string ValueText(const AotiValue& value) {
  switch (value.kind) {
    case AOTI_VALUE_TENSOR:
      return Concat(TensorText(ViewOf(value)), ViewOf(value).is_read_only() ? "" : "!");
    case AOTI_VALUE_INT:
      return Concat(value.as.integer);
    case AOTI_VALUE_FLOAT:
      return FloatText(value.as.real);
    case AOTI_VALUE_BOOL:
      return value.as.integer != 0 ? "True" : "False";
    case AOTI_VALUE_STRING:
      return Concat('"', std::string_view(value.as.string, value.size), '"');
    case AOTI_VALUE_DTYPE:
      return Concat(static_cast<DType>(value.as.integer));
    case AOTI_VALUE_LAYOUT:
      return EnumText(kLayouts, value.as.integer);
    case AOTI_VALUE_MEMORY_FORMAT:
      return EnumText(kMemoryFormats, value.as.integer);
    case AOTI_VALUE_DEVICE:
      return Concat(Device{static_cast<DeviceType>(value.as.device.type), value.as.device.index});
    case AOTI_VALUE_INT_LIST:
      return ListText(value.as.integers, value.size, Concat<int64_t>);
    case AOTI_VALUE_FLOAT_LIST:
      return ListText(value.as.reals, value.size, FloatText);
    case AOTI_VALUE_LIST:
      return ListText(value.as.items, value.size, ValueText);
    default:
      return "None";
  }
}

std::string ArgumentsText(const AotiOpEvent& op) {
  std::vector<std::string> texts(op.num_arguments);
  for (size_t i = 0; i < texts.size(); ++i) {
    if (op.argument_names != nullptr) texts[i] = Concat(op.argument_names[i], '=');
    texts[i] += ValueText(op.arguments[i]);
  }
  return Join(texts);
}

std::string OpText(const AotiOpEvent& op) {
  return op.node != nullptr ? Concat(op.name, " (node ", op.node, ')') : op.name;
}

}  // namespace aoti::observe
