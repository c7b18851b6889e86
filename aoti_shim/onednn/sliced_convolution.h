#pragma once

#include <memory>

#include "aoti_shim/onednn/interface.h"

namespace aoti::shim::onednn {

// A convolution for a large weight that must be packed on every call. Each thread
// packs a few output channels and uses them at once, so that the packed copy
// never leaves its cache. Returns null where that would not pay.
std::shared_ptr<const Kernel> MakeSlicedConvolution(const Problem& problem, const Window& window);

}  // namespace aoti::shim::onednn
