// Translates the interface's descriptions into oneDNN's.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

using DataType = dnnl::memory::data_type;
using MemoryDesc = dnnl::memory::desc;

const dnnl::engine& CpuEngine();

// Attributes that leave a primitive's scratch memory to its caller. Only with
// them may several threads run one primitive at once.
dnnl::primitive_attr CallerScratch();

// The zero descriptor for an absent operand.
MemoryDesc ToDesc(const Operand& operand);

// The same sizes in `type`, laid out as the primitive likes.
MemoryDesc AnyLayout(const MemoryDesc& desc, DataType type);

// Equal descriptors get equal numbers, which last as long as the process.
Packing PackingOf(const MemoryDesc& desc);

}  // namespace aoti::shim::onednn
