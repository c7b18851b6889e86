// Records an op's schema, and judges a change to it.
#pragma once

#include <string>

#include "schemas/op_schema.h"

namespace aoti::check {

// With its defaults, so that ParseOpSchema gives it back.
std::string FullSchemaText(const schemas::OpSchema& schema);

// Whether every call that fits `before` fits `after`, and passes it the same values.
bool KeepsEveryCall(const schemas::OpSchema& before, const schemas::OpSchema& after);

}  // namespace aoti::check
