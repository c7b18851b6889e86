// What the tests of custom ops share.
#pragma once

#include <aoti/model.h>
#include <aoti/ops.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>
#include <utility>

#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {

// Every op of the matrix but those named, which the test can then define in its own way.
Ops MatrixOps(std::initializer_list<std::string_view> except = {});

// A set that holds only this matrix::scale.
template <typename Function>
Ops ScaleAs(Function function) {
  Ops ops;
  ops.Def("matrix::scale", std::move(function));
  return ops;
}

LoadOptions With(const Ops& ops);

Model Load(std::string_view fixture, const Ops& ops,
           std::string_view version = kDefaultTorchVersion);

}  // namespace aoti::testing
