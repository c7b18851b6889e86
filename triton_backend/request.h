// One request of a client's, from when the back end gets it until it is answered.
#pragma once

#include <aoti/tensor.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "triton_backend/errors.h"
#include "triton_backend/server_api.h"
#include "triton_backend/wiring.h"

namespace aoti::triton {

// When each stage of a run began, by Triton's clock.
struct Times {
  static uint64_t Now();

  uint64_t start = Now();
  uint64_t compute = start;
  uint64_t outputs = start;
};

// An input, whose elements are still in Triton's buffers.
class RequestInput {
 public:
  RequestInput(api::Request* request, const std::string& name);

  DType dtype() const { return dtype_; }
  std::span<const int64_t> shape() const { return shape_; }

  // Returns the end of what it wrote.
  std::byte* CopyTo(std::byte* destination) const;

 private:
  api::Input* input_ = nullptr;
  DType dtype_;
  std::span<const int64_t> shape_;
  uint64_t bytes_ = 0;
  uint32_t num_buffers_ = 0;
};

class Request {
 public:
  // Takes `request`, which Succeed or Fail gives back.
  Request(api::Instance* instance, api::Request* request) noexcept
      : instance_(instance), request_(request) {}

  bool is_answered() const { return request_ == nullptr; }
  bool is_cancelled() const noexcept;

  // Empty outside a sequence.
  std::string SequenceId() const;
  bool HasFlag(uint32_t flag) const;
  // Triton fills the idle slots of a batch of sequences with requests that want nothing.
  bool IsFiller() const;

  void ReadInputs(const Wiring& wiring);
  const std::vector<RequestInput>& inputs() const { return inputs_; }

  // Takes this request's part of each of the wiring's outputs. They are on the CPU.
  void Succeed(const Wiring& wiring, std::span<const TensorView> outputs,
               const Times& times) noexcept;
  void Fail(api::Error* error) noexcept { Finish(nullptr, error, Times()); }
  void Dismiss() noexcept;

 private:
  std::vector<std::string_view> WantedOutputs() const;
  void Finish(api::Response* response, api::Error* error, const Times& times) noexcept;

  api::Instance* instance_;
  api::Request* request_;
  std::vector<RequestInput> inputs_;
};

}  // namespace aoti::triton
