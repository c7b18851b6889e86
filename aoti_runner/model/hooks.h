// The one place that decides which of a model's imports the runtime answers itself.
// docs/architecture.md gives the reason for each.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string_view>

#include "aoti_runner/model/program.h"
#include "aoti_shim/adapter/adapter.h"
#include "base/function_ref.h"

namespace aoti::runner {

// What an instance of `program` gets for the import `name`, or null for the shim's or the system's
// own. `log` stands in for its std::cerr.
void* FindHook(const Program& program, std::ostream& log, std::string_view name);

// For a program that loses handles: returns what `run` does, and deletes each handle that it made
// and left, but for the outputs.
int32_t DeletingLostHandles(FunctionRef<int32_t()> run, std::span<const AtenTensorHandle> outputs);

}  // namespace aoti::runner
