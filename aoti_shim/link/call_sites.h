// Reads the table in which a compiler lists the calls of a function that may throw.
#pragma once

#include <unwind.h>

namespace aoti::shim {

// False if C++ would end the process when an exception reaches this frame.
bool ExpectsExceptions(_Unwind_Context* frame);

}  // namespace aoti::shim
