#pragma once

#include <functional>
#include <memory>

#include "aoti_shim/onednn/descriptors.h"
#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

// A Problem's operands, in the axis order that the primitive takes.
struct OperandDescs {
  MemoryDesc input;
  MemoryDesc weight;
  MemoryDesc bias;
  MemoryDesc output;
};

// Proposes a primitive that computes in `type`; an empty one if oneDNN has none.
using Propose = std::function<dnnl::primitive_desc(DataType type)>;

// Wraps the best proposal in the reorders that bring `operands` to the layouts
// and types that it takes. It computes in float32 where the operands' own type
// has no optimised implementation.
std::shared_ptr<const Kernel> MakePrimitiveKernel(const Problem& problem,
                                                  const OperandDescs& operands,
                                                  const Propose& propose);

}  // namespace aoti::shim::onednn
