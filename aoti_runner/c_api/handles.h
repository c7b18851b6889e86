// What the C API's handles point to. Each `label` begins every message about its owner.
#pragma once

#include <aoti/c/model.h>
#include <aoti/c/package.h>

#include <memory>
#include <string>
#include <string_view>

#include "aoti_runner/model/loaded_package.h"
#include "aoti_runner/session/session.h"

struct AotiPackage {
  std::string label;
  std::shared_ptr<aoti::runner::LoadedPackage> loaded;
};

struct AotiModel {
  std::string label;
  std::shared_ptr<aoti::runner::LoadedPackage> package;
  aoti::runner::Model& model;
};

struct AotiSession {
  std::string label;
  aoti::runner::Session session;
};

namespace aoti::runner {

template <typename Handle>
std::string_view LabelOf(const Handle* handle) {
  return handle != nullptr ? handle->label : std::string_view();
}

}  // namespace aoti::runner
