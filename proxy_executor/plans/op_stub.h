// Writes the C++ that would supply an op.
#pragma once

#include <span>
#include <string>

#include "schemas/op_schema.h"

namespace aoti::proxy {

// "aoti::Tensor Scale(aoti::Context& context, aoti::TensorView x, double alpha)"
std::string CppSignature(const schemas::OpSchema& schema);

// The source of a plugin that defines these ops, each of which fails as not implemented.
std::string PluginSkeleton(std::span<const schemas::OpSchema> schemas);

}  // namespace aoti::proxy
