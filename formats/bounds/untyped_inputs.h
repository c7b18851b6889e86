// What can be checked of the inputs of a model that has source but no signature.
#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "formats/bounds/claims.h"
#include "formats/bounds/trace.h"

namespace aoti::formats::bounds {

struct UntypedInputs {
  // Empty for an input that no kernel takes. An operator checks the dtypes of its own.
  std::vector<std::optional<DType>> dtypes;
  std::vector<Claim> claims;
  // The first input whose number of elements nothing in the source gives away.
  std::optional<size_t> unchecked;
};

UntypedInputs ReadUntypedInputs(Trace& trace, size_t count);

}  // namespace aoti::formats::bounds
