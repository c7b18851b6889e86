#include "aoti_shim/onednn/preload.h"

#include <algorithm>
#include <array>

#include "aoti_shim/onednn/client.h"

namespace aoti::shim::onednn {
namespace {

constexpr auto kUsers = std::to_array<std::string_view>({
    "aoti_torch_cpu_convolution",
});

}  // namespace

void PreloadKernelsFor(std::string_view shim_symbol) {
  if (std::ranges::find(kUsers, shim_symbol) != kUsers.end()) LoadLibrary();
}

}  // namespace aoti::shim::onednn
