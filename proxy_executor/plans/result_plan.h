#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "formats/source/wrapper_source.h"
#include "proxy_executor/registry/op_call.h"
#include "schemas/op_calls.h"

namespace aoti::proxy {

// What the packaged source records of the tensors that ops return, by name.
using BufferSpecs = std::map<std::string, formats::BufferSpec, std::less<>>;

// Where an op's results go, and what the model assumes of them. Immutable.
class ResultPlan {
 public:
  // Throws kInvalidArgument if the op does not return what the node expects.
  ResultPlan(const schemas::fb::Node& node, const schemas::OpSchema& schema,
             const BufferSpecs& buffers);

  // How many of a call's trailing ints and handles are results.
  size_t num_ints() const { return num_ints_; }
  size_t num_tensors() const { return specs_.size(); }

  // One call that delivers into those slots. `symbols` holds the run's dynamic sizes.
  class Call final : public OpCall {
   public:
    Call(const Op& op, const OpEnvironment& environment, const ResultPlan& plan,
         const int64_t* ints, const AtenTensorHandle* handles, std::span<const int64_t> symbols)
        : OpCall(op, environment), plan_(plan), ints_(ints), handles_(handles), symbols_(symbols) {}

   private:
    void OnNone(size_t result) override;
    void OnInt(size_t result, int64_t value) override;
    void OnList(size_t result, size_t length) override;
    void OnTensor(size_t result, size_t element, shim::Tensor tensor) override;

    const ResultPlan& plan_;
    const int64_t* ints_;
    const AtenTensorHandle* handles_;
    std::span<const int64_t> symbols_;
  };

 private:
  // A result's range of ints or handles. It is empty where the model expects None.
  struct Slots {
    size_t first = 0;
    size_t count = 0;
  };

  struct Expected {
    explicit Expected(formats::BufferSpec recorded);

    // True for the usual case, a tensor that matches a record with no dynamic size.
    bool IsExactly(const shim::Tensor& tensor) const {
      return fixed_sizes == tensor.sizes() && fixed_strides == tensor.strides() &&
             spec.dtype == tensor.dtype();
    }

    formats::BufferSpec spec;
    shim::Dims fixed_sizes;  // -1 where not constant.
    shim::Dims fixed_strides;
  };

  std::vector<Slots> results_;
  std::vector<std::optional<Expected>> specs_;  // For each handle.
  size_t num_ints_ = 0;
};

}  // namespace aoti::proxy
