// NumPy's .npy format: one array, without a name.
#pragma once

#include <aoti/tensor.h>

#include <string>
#include <string_view>

#include "formats/archive/member.h"

namespace aoti::io {

bool LooksLikeNpy(std::string_view bytes);

// Takes versions 1 to 3 in any byte order and layout. The result is contiguous.
// Errors name the file.
Tensor ReadNpy(const formats::Member& file);

std::string EncodeNpy(const TensorView& tensor);

}  // namespace aoti::io
