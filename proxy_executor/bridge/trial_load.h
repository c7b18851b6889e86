#pragma once

#include <string>

namespace aoti::proxy::bridge {

// Throws if loading the library would throw or crash, which it finds out in a child process.
//
// TORCH_LIBRARY throws from an initialiser if, for one, another library has defined the same op.
// That cannot be caught in this process, as the system's loader would stay locked.
void CheckLoads(const std::string& path);

}  // namespace aoti::proxy::bridge
