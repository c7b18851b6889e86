#pragma once

#include <aoti/model.h>
#include <aoti/ops.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "triton_backend/executor.h"
#include "triton_backend/server_api.h"

namespace aoti::triton {

// One version of a model of the repository.
class ServedModel {
 public:
  // Loads it, completes its configuration if the server wants that, and holds the two together.
  explicit ServedModel(api::Model* handle);

  // The result lives as long as this does. Any thread may call it.
  Executor& ExecutorFor(api::Instance* instance);

 private:
  Model Load(std::optional<int32_t> gpu) const;

  std::filesystem::path path_;
  Ops ops_;
  LoadOptions options_;
  Plan plan_;
  std::mutex mutex_;
  std::map<int32_t, Executor> executors_;  // By the number of their device.
};

}  // namespace aoti::triton
