// Calls a Python function as a custom op.
#pragma once

#include <aoti/c/plugin.h>

namespace aoti::python {

// An AotiOpFunction whose state is the Python function.
int32_t CallOp(void* function, AotiOpContext* context, const AotiValue* arguments,
               size_t num_arguments);

}  // namespace aoti::python
