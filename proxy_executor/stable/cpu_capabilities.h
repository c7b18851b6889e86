// What torch.cpu.get_capabilities() gives, for op libraries that choose their kernels by it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>

namespace aoti::proxy::stable {

using CpuCapabilities =
    std::map<std::string, std::variant<bool, int64_t, std::string>, std::less<>>;

// The architecture, the processor's name and its instruction sets.
CpuCapabilities DescribeProcessor();

}  // namespace aoti::proxy::stable
