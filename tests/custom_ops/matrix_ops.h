// The ops of tests/fixtures/models/custom/matrix_ops.py, in C++.
#pragma once

#include <aoti/op.h>

namespace aoti::testing {

// The ops that return their arguments as text. They take no memory from the heap.
void DefineReportingOps(OpDefiner& ops);

// The ops that cover the return types and mutation.
void DefineResultOps(OpDefiner& ops);

// matrix::scale, for a float32 matrix.
Tensor Scale(Context& context, TensorView x, double factor);

// The same values, stored column by column.
Tensor ScaleByColumns(Context& context, TensorView x, double factor);

}  // namespace aoti::testing
