#pragma once

#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {

// The first call loads libaoti_numerics.so. Throws kUnsupported if it is missing or is
// from another build.
const Library& LoadLibrary();

}  // namespace aoti::shim::numerics
