#pragma once

#include <string>

#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy::bridge {

// Loads the libtorch in `folder`, or in its "lib"; see aoti_ops_use_libtorch. A process has one.
Bridge& OpenBridge(const std::string& folder);

}  // namespace aoti::proxy::bridge
