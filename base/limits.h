// Limits that several layers share.
#pragma once

namespace aoti {

// The most dimensions of a tensor, as in PyTorch.
inline constexpr int kMaxRank = 64;

}  // namespace aoti
