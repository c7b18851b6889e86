#pragma once

#include <Eigen/Core>

#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {

template <typename T>
Eigen::Map<Eigen::MatrixX<T>> Map(Matrix<T> matrix) {
  return {matrix.data, matrix.rows, matrix.columns};
}

}  // namespace aoti::shim::numerics
