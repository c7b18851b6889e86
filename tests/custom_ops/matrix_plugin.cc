#include <aoti/op.h>

#include "tests/custom_ops/matrix_ops.h"

AOTI_PLUGIN(matrix, ops) {
  aoti::testing::DefineReportingOps(ops);
  aoti::testing::DefineResultOps(ops);
}
