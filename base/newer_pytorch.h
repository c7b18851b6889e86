// What to say of a package that is intact, but holds something in a form that we do not know.
#pragma once

namespace aoti {

// Follows the words for what was found.
inline constexpr const char* kFromNewerPyTorch =
    "; this runtime does not know that form, which may be from a newer PyTorch";

inline constexpr const char* kNewerPyTorchRemedy =
    "upgrade the runtime, or compile the model with PyTorch 2.16 or older";

}  // namespace aoti
