// For hooks that replace a shim function in order to see what it gives.
#pragma once

#include <string_view>

#include "aoti_shim/adapter/adapter.h"

namespace aoti::shim {

// `Call` has the type of the shim's function kName, whose parameters are `Arguments` and then a
// pointer to its result. It calls that function, and then kFollow on the result.
template <const std::string_view& kName, auto kFollow, typename Result, typename... Arguments>
struct Followed {
  static AOTITorchError Call(Arguments... arguments, Result* result) {
    static const auto original = reinterpret_cast<decltype(&Call)>(FindShimSymbol(kName));
    const AOTITorchError status = original(arguments..., result);
    return status != kSuccess ? status : Guard("", [&] { kFollow(*result); });
  }
};

}  // namespace aoti::shim
