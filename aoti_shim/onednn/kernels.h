// Compiles the kernels that Library hands out. These throw dnnl::error too.
#pragma once

#include <memory>

#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

std::shared_ptr<const Kernel> MakeConvolution(const Problem& problem, const Window& window);

}  // namespace aoti::shim::onednn
