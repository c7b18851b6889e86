#include <aoti/tensor.h>
#include <libdeflate.h>

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "schemas/flat_buffer.h"
#include "schemas/recording.h"
#include "schemas/recording_generated.h"

namespace aoti::schemas {
namespace {

using flatbuffers::Offset;
using Kind = fb::ArgumentKind;

std::span<const AotiValue> ItemsOf(const AotiValue& value) {
  if (value.kind != AOTI_VALUE_LIST) return {&value, 1};
  return {value.as.items, value.size};
}

// The kind of `value`, by that of its first item if it is a list.
Kind KindOf(const AotiValue& value) {
  const bool is_list = value.kind == AOTI_VALUE_LIST;
  const std::span<const AotiValue> items = ItemsOf(value);
  const auto has = [&](int32_t kind) {
    return std::ranges::count(items, kind, &AotiValue::kind) > 0;
  };
  if (has(AOTI_VALUE_NONE)) return is_list ? Kind::kOptionalTensors : Kind::kNone;
  if (has(AOTI_VALUE_FLOAT)) return is_list ? Kind::kFloats : Kind::kFloat;
  switch (items.empty() ? AOTI_VALUE_TENSOR : items.front().kind) {
    case AOTI_VALUE_TENSOR:
      return is_list ? Kind::kTensors : Kind::kTensor;
    case AOTI_VALUE_INT:
      return is_list ? Kind::kInts : Kind::kInt;
    case AOTI_VALUE_BOOL:
      return is_list ? Kind::kBools : Kind::kBool;
    case AOTI_VALUE_STRING:
      return is_list ? Kind::kStrings : Kind::kString;
    default:
      break;
  }
  switch (value.kind) {
    case AOTI_VALUE_INT_LIST:
      return Kind::kInts;
    case AOTI_VALUE_FLOAT_LIST:
      return Kind::kFloats;
    case AOTI_VALUE_DTYPE:
      return Kind::kScalarType;
    case AOTI_VALUE_LAYOUT:
      return Kind::kLayout;
    case AOTI_VALUE_MEMORY_FORMAT:
      return Kind::kMemoryFormat;
    case AOTI_VALUE_DEVICE:
      return Kind::kDevice;
    default:
      Fail(ErrorCode::kUnsupported, "a list of dtypes, layouts or devices cannot be recorded");
  }
}

template <typename T>
const std::vector<T>* NullUnless(bool wanted, const std::vector<T>& values) {
  return wanted ? &values : nullptr;
}

class FrameWriter {
 public:
  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  // Returns its name.
  std::string AddTensor(const AotiValue& value) {
    const TensorView tensor(value.as.tensor->dl_tensor);
    const std::vector<int64_t> sizes = tensor.sizes().ToVector();
    const std::vector<int64_t> strides = tensor.strides().ToVector();
    const std::string_view memory(static_cast<const char*>(tensor.raw_data()),
                                  ReachInBytes(tensor.dtype(), sizes, strides));
    frame_.tensors.push_back(memory);
    tensors_.push_back(fb::CreateTensorDirect(builder_, static_cast<fb::DType>(tensor.dtype()),
                                              &sizes, &strides,
                                              libdeflate_crc32(0, memory.data(), memory.size())));
    return Concat(tensors_.size() - 1);
  }

  // `names` is empty for results.
  std::vector<Offset<fb::Argument>> AddArguments(std::span<const AotiValue> values,
                                                 std::span<const char* const> names = {}) {
    std::vector<Offset<fb::Argument>> arguments(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      arguments[i] = AddArgument(values[i], names.empty() ? nullptr : names[i]);
    }
    return arguments;
  }

  // `fill` adds the fields that are this frame's own.
  EncodedFrame Finish(CallId id, const auto& fill) {
    const auto tensors = builder_.CreateVector(tensors_);
    fb::FrameBuilder frame(builder_);
    frame.add_version(kRecordingVersion);
    frame.add_run(id.run);
    frame.add_index(id.index);
    frame.add_tensors(tensors);
    fill(frame);
    fb::FinishFrameBuffer(builder_, frame.Finish());
    const std::string_view buffer = FinishedBytes(builder_);
    if (buffer.size() > kMaxFrameBytes) {
      Fail(ErrorCode::kUnsupported, "a call's arguments take ", buffer.size(),
           " bytes without their tensors, and a recording allows ", kMaxFrameBytes);
    }
    frame_.head = Concat(LittleEndian(buffer.size()), buffer,
                         LittleEndian(libdeflate_crc32(0, buffer.data(), buffer.size())));
    return std::move(frame_);
  }

 private:
  Offset<fb::Argument> AddArgument(const AotiValue& value, const char* name) {
    const Kind kind = KindOf(value);
    std::vector<int64_t> ints;
    std::vector<double> floats;
    std::vector<uint8_t> bools;
    std::vector<Offset<flatbuffers::String>> strings;
    std::vector<Offset<flatbuffers::String>> tensors;
    if (value.kind == AOTI_VALUE_INT_LIST)
      ints.assign(value.as.integers, value.as.integers + value.size);
    if (value.kind == AOTI_VALUE_FLOAT_LIST)
      floats.assign(value.as.reals, value.as.reals + value.size);
    for (const AotiValue& item : ItemsOf(value)) {
      if (item.kind == AOTI_VALUE_INT && kind == Kind::kFloats) {
        floats.push_back(static_cast<double>(item.as.integer));
      } else if (item.kind == AOTI_VALUE_INT) {
        ints.push_back(item.as.integer);
      } else if (item.kind == AOTI_VALUE_FLOAT) {
        floats.push_back(item.as.real);
      } else if (item.kind == AOTI_VALUE_BOOL) {
        bools.push_back(item.as.integer != 0 ? 1 : 0);
      } else if (item.kind == AOTI_VALUE_STRING) {
        strings.push_back(builder_.CreateString(item.as.string, item.size));
      } else if (item.kind == AOTI_VALUE_TENSOR || kind == Kind::kOptionalTensors) {
        tensors.push_back(
            builder_.CreateString(item.kind == AOTI_VALUE_TENSOR ? AddTensor(item) : ""));
      }
    }
    const auto number = [&](Kind owner) { return kind == owner ? value.as.integer : 0; };
    const AotiDevice device = kind == Kind::kDevice ? value.as.device : AotiDevice{0, -1};
    return fb::CreateArgumentDirect(
        builder_, name, kind, NullUnless(kind == Kind::kInt || kind == Kind::kInts, ints),
        NullUnless(kind == Kind::kFloat || kind == Kind::kFloats, floats),
        NullUnless(!bools.empty(), bools), NullUnless(!strings.empty(), strings),
        NullUnless(!tensors.empty() || kind == Kind::kTensors, tensors),
        static_cast<fb::DType>(number(Kind::kScalarType)),
        static_cast<fb::Layout>(number(Kind::kLayout)),
        static_cast<fb::MemoryFormat>(number(Kind::kMemoryFormat)),
        static_cast<fb::DeviceType>(device.type), device.index);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<fb::Tensor>> tensors_;
  EncodedFrame frame_;
};

}  // namespace

EncodedFrame EncodeCall(CallId id, std::string_view op, std::string_view node,
                        std::span<const char* const> names, std::span<const AotiValue> arguments) {
  FrameWriter writer;
  const std::vector<Offset<fb::Argument>> inputs = writer.AddArguments(arguments, names);
  const std::vector<Offset<fb::Argument>> outputs;
  const auto call = fb::CreateNodeDirect(writer.builder(), std::string(node).c_str(),
                                         std::string(op).c_str(), &inputs, &outputs);
  return writer.Finish(id, [&](fb::FrameBuilder& frame) { frame.add_call(call); });
}

EncodedFrame EncodeOutcome(CallId id, std::span<const AotiValue> arguments,
                           std::span<const AotiValue> results) {
  FrameWriter writer;
  const auto stored_results = writer.builder().CreateVector(writer.AddArguments(results));
  std::vector<uint32_t> written;
  uint32_t position = 0;
  for (const AotiValue& argument : arguments) {
    for (const AotiValue& item : ItemsOf(argument)) {
      if (item.kind != AOTI_VALUE_TENSOR) continue;
      if ((item.as.tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0) {
        written.push_back(position);
        writer.AddTensor(item);
      }
      ++position;
    }
  }
  const auto stored_written = writer.builder().CreateVector(written);
  return writer.Finish(id, [&](fb::FrameBuilder& frame) {
    frame.add_results(stored_results);
    frame.add_written(stored_written);
  });
}

EncodedFrame EncodeFailure(CallId id, std::string_view error) {
  FrameWriter writer;
  const auto stored = writer.builder().CreateString(error.substr(0, kMaxFrameBytes / 2));
  return writer.Finish(id, [&](fb::FrameBuilder& frame) { frame.add_error(stored); });
}

EncodedFrame EncodeEnd() {
  return FrameWriter().Finish({}, [](fb::FrameBuilder& frame) { frame.add_is_end(true); });
}

}  // namespace aoti::schemas
