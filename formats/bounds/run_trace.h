// Follows a model's run_impl, and each CPU kernel that it calls.
#pragma once

#include <optional>
#include <string_view>

#include "formats/bounds/trace.h"
#include "formats/signature/signature.h"
#include "formats/source/wrapper_source.h"

namespace aoti::formats::bounds {

struct ModelText {
  std::string_view run_impl;  // From its name.
  std::string_view kernels;   // Empty where they are not C++.
};

// A trace that holds only the inputs. `signature` is null if their ranks are unknown.
Trace TraceInputs(size_t count, const Signature* signature);

// Adds the run to the inputs' trace. Throws Unreadable. With `only_dynamic`, it passes over the
// kernels whose arguments are the same in every call.
void TraceRun(const ModelText& text, const WrapperSource& source, bool only_dynamic, Trace& trace);

// The value of a C++ expression in which "sizes[1][0]" is dimension 0 of input 1. Empty if that is
// not arithmetic on the sizes.
std::optional<Term> TraceCondition(std::string_view expression, size_t num_inputs, Trace& trace);

}  // namespace aoti::formats::bounds
