#pragma once

#include <aoti/c/ops.h>

#include "proxy_executor/registry/op_registry.h"

struct AotiOps {
  aoti::proxy::OpRegistry registry;
};
