// This runtime and this process, as a target. Answers on demand, and loads no library.
#pragma once

#include "abi_check/manifest/manifest.h"
#include "abi_check/manifest/target.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::check {

const Target& Host();

// All that Host() and `ops` offer, written down.
Manifest DescribeHost(const proxy::OpRegistry& ops);

}  // namespace aoti::check
