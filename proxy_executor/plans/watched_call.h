#pragma once

#include <aoti/c/plugin.h>

#include <span>
#include <string>
#include <vector>

#include "aoti_shim/adapter/op_watcher.h"
#include "aoti_shim/adapter/value_list.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy {

// A call of an op, in the form that a watcher takes. It keeps the results as the op set them.
class WatchedCall final : public shim::WatchedOp {
 public:
  // Borrows all of these. `names` has one for each argument.
  WatchedCall(OpCall& call, const std::string& node_name, const std::vector<const char*>& names,
              std::span<const AotiValue> arguments)
      : call_(call), arguments_(arguments) {
    name = call.op().name;
    node = node_name.c_str();
    argument_names = names.data();
  }

  std::span<const AotiValue> Arguments() override { return arguments_; }
  void Run() override { call_.Run(arguments_, &results_); }
  std::span<const AotiValue> Results() override { return results_.values(); }

 private:
  OpCall& call_;
  std::span<const AotiValue> arguments_;
  shim::ValueList results_;
};

}  // namespace aoti::proxy
