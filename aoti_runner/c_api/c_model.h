#pragma once

#include <aoti/c/model.h>

#include <string>

#include "aoti_runner/model/model.h"

struct AotiModel {
  std::string label;  // Begins every message about the model.
  aoti::runner::Model model;
};
