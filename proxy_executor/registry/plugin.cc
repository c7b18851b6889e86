#include "proxy_executor/registry/plugin.h"

#include "base/fail.h"
#include "base/sized_struct.h"
#include "proxy_executor/registry/host.h"

namespace aoti::proxy {

void DefinePluginOps(const AotiPlugin* plugin, OpRegistry& ops) {
  if (plugin == nullptr) Fail(ErrorCode::kInvalidArgument, "aoti_plugin_v1 returned null");
  const bool has_version = plugin->struct_size >= offsetof(AotiPlugin, name);
  if (has_version && (plugin->abi_minor > AOTI_PLUGIN_ABI_MINOR || plugin->flags != 0)) {
    Fail(ErrorCode::kUnsupported, "the plugin was built for a newer ABI (1.", plugin->abi_minor,
         ") than this runtime has (1.", AOTI_PLUGIN_ABI_MINOR,
         "); upgrade the runtime, or rebuild the plugin with this runtime's headers");
  }
  const AotiPlugin description = ReadSizedStruct(plugin, "AotiPlugin");
  if (description.define_ops == nullptr)
    Fail(ErrorCode::kInvalidArgument, "the plugin's define_ops is null");
  AotiRegistry registry{ops};
  registry.error.ThrowIfFailed(description.define_ops(&Host(), &registry));
}

}  // namespace aoti::proxy
