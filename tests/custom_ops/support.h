// What the tests of custom ops share.
#pragma once

#include <aoti/model.h>
#include <aoti/ops.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/fixtures.h"

namespace aoti::testing {

// The PyTorch versions whose fixtures this run has.
std::vector<std::string> TorchVersions();

// Names a test after its version.
std::string VersionName(const ::testing::TestParamInfo<std::string>& info);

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

// Runs one case of the fixture.
::testing::AssertionResult RunsAsEager(const Model& model, std::string_view fixture,
                                       std::string_view case_name = "default",
                                       std::string_view version = kDefaultTorchVersion);

}  // namespace aoti::testing
