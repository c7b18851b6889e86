// Decides whether a model can load here, without running any of its code.
#pragma once

#include <string>
#include <vector>

#include "proxy_executor/op_registry.h"
#include "schemas/compiled_model.h"

namespace aoti::check {

// One reason why a model cannot load.
struct Finding {
  std::string message;
  std::string remedy;
};

// Every reason at once; empty if the model can load.
std::vector<Finding> CheckModel(const schemas::CompiledModel& model, const proxy::OpRegistry& ops);

}  // namespace aoti::check
