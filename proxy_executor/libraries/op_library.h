#pragma once

#include <string>

#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy {

// Adds the ops of a library of any supported kind; see aoti_ops_load_library.
// Loading one twice changes nothing. After a failure, `ops` is as it was.
void LoadOpLibrary(const std::string& path, OpRegistry& ops);

}  // namespace aoti::proxy
