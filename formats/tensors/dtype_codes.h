// How each tensor file format spells the dtypes that it can hold.
#pragma once

#include <aoti/dtype.h>

#include <optional>
#include <string_view>

namespace aoti::io {

enum class DTypeSpelling {
  kNumPy,        // "f4", without the byte order.
  kSafetensors,  // "F32".
};

std::optional<DType> DTypeFromCode(DTypeSpelling spelling, std::string_view code);

bool HasCode(DTypeSpelling spelling, DType dtype);

// Throws for a dtype that the format lacks, naming a format that has it.
std::string_view CodeOf(DTypeSpelling spelling, DType dtype);

}  // namespace aoti::io
