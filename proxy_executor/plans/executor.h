// Runs the op calls that a model makes through aoti_torch_proxy_executor_call_function.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proxy_executor/plans/argument_plan.h"
#include "proxy_executor/plans/result_plan.h"
#include "proxy_executor/registry/op_registry.h"
#include "schemas/op_calls.h"

namespace aoti::proxy {

class Executor;

// The state of one run. Its address is the executor handle that the model is given.
struct ProxyRun {
  const Executor& executor;
  // The values of the signature's symbols; empty for a model without one.
  std::span<const int64_t> symbols;
  OpEnvironment environment;
};

// Immutable, so one serves any number of concurrent runs. A call takes no lock,
// and uses the heap only for an unusually long list of arguments.
class Executor {
 public:
  // Plans every node. `ops` must outlive the executor. Throws if an op is
  // missing or does not fit; CheckOps reports all such problems at once.
  Executor(const schemas::fb::OpCalls& calls, const OpRegistry& ops, const BufferSpecs& buffers);

  // Both arrays hold the arguments and then the results. Errors name the op and the node.
  void Call(const ProxyRun& run, int node, std::span<const int64_t> ints,
            std::span<const AtenTensorHandle> handles) const;

 private:
  struct Plan {
    const Op& op;
    std::string node_name;
    ArgumentPlan arguments;
    ResultPlan results;
  };

  static void Dispatch(const Plan& plan, const ProxyRun& run, std::span<const int64_t> ints,
                       std::span<const AtenTensorHandle> handles);

  std::vector<Plan> plans_;
};

}  // namespace aoti::proxy
