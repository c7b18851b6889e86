#pragma once

#include <aoti/model.h>

#include <chrono>
#include <optional>
#include <span>

#include "triton_backend/request.h"
#include "triton_backend/sequences.h"
#include "triton_backend/server_api.h"
#include "triton_backend/wiring.h"

namespace aoti::triton {

// How requests are to be run.
struct Plan {
  Wiring wiring;
  bool has_state = false;
  bool has_sessions = false;
  std::optional<std::chrono::microseconds> sequence_patience;  // Empty without sequences.
};

// A model on one device. All of Triton's instances there use it at once, and so share its weights.
class Executor {
 public:
  // `plan` outlives it.
  Executor(Model model, const Plan& plan);

  const Model& model() const { return model_; }

  // Answers and releases each request.
  void Execute(api::Instance* instance, std::span<api::Request* const> given) noexcept;

 private:
  void AnswerAll(api::Instance* instance, std::span<Request> requests);
  void AnswerStep(api::Instance* instance, Request& request);
  void AnswerTogether(api::Instance* instance, std::span<Request* const> batch) noexcept;
  // If it throws, it has answered none.
  void Run(api::Instance* instance, std::span<Request* const> batch, AotiSession* session) const;

  Model model_;
  const Plan& plan_;
  Sequences sequences_;
};

}  // namespace aoti::triton
