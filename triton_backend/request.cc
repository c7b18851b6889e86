#include "triton_backend/request.h"

#include <aoti/transfer.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "base/fail.h"
#include "triton_backend/data_types.h"

namespace aoti::triton {
namespace {

using api::Memory;

// Writes the elements of `tensor` that lie from `source` on along `axis` and those after it.
std::byte* CopyDense(const TensorView& tensor, size_t axis, const std::byte* source,
                     std::byte* destination) {
  const size_t width = ElementSize(tensor.dtype());
  if (axis == tensor.rank()) return std::copy_n(source, width, destination);
  const int64_t size = tensor.sizes()[axis];
  const int64_t stride = tensor.strides()[axis];
  if (axis + 1 == tensor.rank() && stride == 1)
    return std::copy_n(source, size * width, destination);
  for (int64_t i = 0; i < size; ++i) {
    destination =
        CopyDense(tensor, axis + 1, source + i * stride * static_cast<int64_t>(width), destination);
  }
  return destination;
}

// `allocate` is Triton's function that gives `slot` its buffer.
template <typename Slot, typename Allocate>
void Write(const TensorView& tensor, Slot* slot, const Allocate& allocate) {
  const uint64_t bytes = tensor.numel() * ElementSize(tensor.dtype());
  void* buffer = nullptr;
  Memory memory = Memory::kCpu;
  int64_t device = 0;
  Check(allocate(slot, &buffer, bytes, &memory, &device));
  if (bytes == 0) return;
  if (memory == Memory::kGpu)
    Fail(ErrorCode::kUnsupported, "cannot write an output to a GPU's memory");
  if (tensor.is_contiguous()) {
    std::memcpy(buffer, tensor.raw_data(), bytes);
  } else {
    CopyDense(tensor, 0, static_cast<const std::byte*>(tensor.raw_data()),
              static_cast<std::byte*>(buffer));
  }
}

void CopyFromGpu(const void* source, uint64_t bytes, int64_t device, std::byte* destination) {
  auto size = static_cast<int64_t>(bytes);
  const DLTensor described{const_cast<void*>(source),
                           {kDLCUDA, static_cast<int32_t>(device)},
                           1,
                           ToDLPack(DType::kUInt8),
                           &size};
  std::memcpy(destination, CopyToHost(TensorView(described)).raw_data(), bytes);
}

}  // namespace

uint64_t Times::Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

RequestInput::RequestInput(api::Request* request, const std::string& name) {
  Check(api::TRITONBACKEND_RequestInput(request, name.c_str(), &input_));
  api::DataType type{};
  const int64_t* sizes = nullptr;
  uint32_t rank = 0;
  Check(api::TRITONBACKEND_InputProperties(input_, nullptr, &type, &sizes, &rank, &bytes_,
                                           &num_buffers_));
  dtype_ = DTypeWith(&DataType::number, type);
  shape_ = {sizes, rank};
  uint64_t expected = ElementSize(dtype_);
  bool is_valid = true;
  for (const int64_t size : shape_)
    is_valid &= size >= 0 && !__builtin_mul_overflow(expected, size, &expected);
  if (!is_valid || expected != bytes_) {
    aoti::Fail(ErrorCode::kInvalidArgument, "input ", name, ": ", bytes_, " bytes cannot be ",
               dtype_, shape_);
  }
}

std::byte* RequestInput::CopyTo(std::byte* destination) const {
  std::byte* const end = destination + bytes_;
  std::byte* next = destination;
  for (uint32_t index = 0; index < num_buffers_ && next < end; ++index) {
    const void* data = nullptr;
    uint64_t bytes = 0;
    Memory memory = Memory::kCpu;
    int64_t device = 0;
    Check(api::TRITONBACKEND_InputBuffer(input_, index, &data, &bytes, &memory, &device));
    bytes = std::min<uint64_t>(bytes, end - next);
    if (memory == Memory::kGpu) {
      CopyFromGpu(data, bytes, device, next);
    } else {
      std::copy_n(static_cast<const std::byte*>(data), bytes, next);
    }
    next += bytes;
  }
  if (next != end) aoti::Fail(ErrorCode::kInvalidArgument, "an input has fewer bytes than it says");
  // A client may send any byte, and compiled code takes a bool to be 0 or 1.
  if (dtype_ == DType::kBool)
    std::replace_if(destination, end, [](std::byte b) { return b > std::byte{1}; }, std::byte{1});
  return end;
}

bool Request::is_cancelled() const noexcept {
  bool is_cancelled = false;
  LogIfError(api::TRITONBACKEND_RequestIsCancelled(request_, &is_cancelled));
  return is_cancelled;
}

std::string Request::SequenceId() const {
  uint64_t number = 0;
  if (!OwnedError(api::TRITONBACKEND_RequestCorrelationId(request_, &number))) {
    return number == 0 ? "" : Concat(number);
  }
  const char* text = nullptr;
  Check(api::TRITONBACKEND_RequestCorrelationIdString(request_, &text));
  return *text == '\0' ? "" : Concat('"', text, '"');
}

bool Request::HasFlag(uint32_t flag) const {
  uint32_t flags = 0;
  Check(api::TRITONBACKEND_RequestFlags(request_, &flags));
  return (flags & flag) != 0;
}

bool Request::IsFiller() const { return SequenceId().empty() && WantedOutputs().empty(); }

void Request::ReadInputs(const Wiring& wiring) {
  for (const Port& port : wiring.inputs) {
    const RequestInput& input = inputs_.emplace_back(request_, port.name);
    if (wiring.is_batched() &&
        (input.shape().empty() || input.shape()[0] != inputs_[0].shape()[0])) {
      aoti::Fail(ErrorCode::kInvalidArgument, "input ", port.name,
                 ": its batch is not that of the others");
    }
  }
}

std::vector<std::string_view> Request::WantedOutputs() const {
  uint32_t count = 0;
  Check(api::TRITONBACKEND_RequestOutputCount(request_, &count));
  std::vector<std::string_view> names;
  for (uint32_t index = 0; index < count; ++index) {
    const char* name = nullptr;
    Check(api::TRITONBACKEND_RequestOutputName(request_, index, &name));
    names.emplace_back(name);
  }
  return names;
}

void Request::Succeed(const Wiring& wiring, std::span<const TensorView> outputs,
                      const Times& times) noexcept {
  api::Response* response = nullptr;
  const OwnedError error = Catching([&] {
    Check(api::TRITONBACKEND_ResponseNew(&response, request_));
    const std::vector<std::string_view> wanted = WantedOutputs();
    std::vector<api::State*> states;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Port& port = wiring.outputs[i];
      const api::DataType type = DataTypeOf(outputs[i].dtype()).number;
      const Span<int64_t> shape = outputs[i].sizes();
      if (port.is_state) {
        Check(api::TRITONBACKEND_StateNew(&states.emplace_back(), request_, port.name.c_str(), type,
                                          shape.data(), shape.size()));
        Write(outputs[i], states.back(), api::TRITONBACKEND_StateBuffer);
      } else if (std::ranges::count(wanted, port.name) > 0) {
        api::Output* output = nullptr;
        Check(api::TRITONBACKEND_ResponseOutput(response, &output, port.name.c_str(), type,
                                                shape.data(), shape.size()));
        Write(outputs[i], output, api::TRITONBACKEND_OutputBuffer);
      }
    }
    for (api::State* state : states) Check(api::TRITONBACKEND_StateUpdate(state));
  });
  Finish(response, error.get(), times);
}

void Request::Dismiss() noexcept {
  LogIfError(api::TRITONBACKEND_RequestRelease(std::exchange(request_, nullptr), api::kReleaseAll));
}

void Request::Finish(api::Response* response, api::Error* error, const Times& times) noexcept {
  // First, so that a client that has its answer finds it counted.
  LogIfError(api::TRITONBACKEND_ModelInstanceReportStatistics(instance_, request_, error == nullptr,
                                                              times.start, times.compute,
                                                              times.outputs, Times::Now()));
  if (response == nullptr) LogIfError(api::TRITONBACKEND_ResponseNew(&response, request_));
  if (response != nullptr)
    LogIfError(api::TRITONBACKEND_ResponseSend(response, api::kFinalResponse, error));
  Dismiss();
}

}  // namespace aoti::triton
