#pragma once

#include <aoti/c/plugin.h>

#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy {

// Checks the version of what aoti_plugin_v1 returned, and lets it define its ops.
// After a failure, `ops` may hold some of them.
void DefinePluginOps(const AotiPlugin* plugin, OpRegistry& ops);

}  // namespace aoti::proxy
