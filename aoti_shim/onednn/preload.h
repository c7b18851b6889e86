#pragma once

#include <string_view>

namespace aoti::shim::onednn {

// Loads the kernel library if the shim function `shim_symbol` needs it, so that
// a broken installation fails when a model loads. Throws as LoadLibrary does.
void PreloadKernelsFor(std::string_view shim_symbol);

}  // namespace aoti::shim::onednn
