// The fixture "notebook", of tests/fixtures/models/shared_state.py.
#pragma once

#include <aoti/package.h>
#include <aoti/session.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {

inline std::string Notebook(std::string_view file = "model.pt2") {
  return FixturePath("notebook", file);
}

// Makes each of the calls, such as "write1", and compares it with eager's. With a null session they
// are outside any.
inline ::testing::AssertionResult Follows(const Package& package, Session* session,
                                          std::initializer_list<std::string> calls) {
  for (const std::string& name : calls) {
    const Case call = LoadCase("notebook", name);
    const Model& model = package[name.substr(0, name.size() - 1)];
    const auto outputs = model.Run(call.inputs, {.session = session ? session->get() : nullptr});
    if (auto result = MatchesEager(outputs, call.outputs); !result) return result << " in " << name;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace aoti::testing
