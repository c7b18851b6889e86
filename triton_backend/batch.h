// Joins the inputs of requests along their first dimension, and splits the outputs again.
#pragma once

#include <aoti/model.h>

#include <cstdint>
#include <span>
#include <vector>

#include "triton_backend/request.h"
#include "triton_backend/wiring.h"

namespace aoti::triton {

// Whether their inputs differ in the number of rows alone.
bool CanJoin(const Request& a, const Request& b);

// Each is a copy, as a model may write to its inputs.
std::vector<Tensor> JoinInputs(const Model& model, const Wiring& wiring,
                               std::span<Request* const> batch);

// The rows that a request has, or 1 if the model takes no batches.
int64_t CountRows(const Wiring& wiring, const Request& request);

// The outputs that a configuration lists, as it describes them.
class BatchOutputs {
 public:
  // Throws unless they fit the configuration, with `rows` each if it has batches.
  BatchOutputs(const Wiring& wiring, std::vector<Tensor> outputs, int64_t rows);

  // The next `rows` of each. They are valid until the next call.
  std::span<const TensorView> Take(int64_t rows);

 private:
  struct Part {
    DLTensor rest;
    std::vector<int64_t> sizes;
    std::vector<int64_t> strides;
  };

  bool is_batched_;
  std::vector<Tensor> owners_;
  std::vector<Part> parts_;
  std::vector<TensorView> taken_;
};

}  // namespace aoti::triton
