// Exceptions within the back end, and Triton's errors at its edge.
#pragma once

#include <memory>
#include <string>

#include "triton_backend/server_api.h"

namespace aoti::triton {

struct DeleteError {
  void operator()(api::Error* error) const { api::TRITONSERVER_ErrorDelete(error); }
};
using OwnedError = std::unique_ptr<api::Error, DeleteError>;

// Each takes what a call of the server returned. The second is for where no client can be told.
void Check(api::Error* error);
void LogIfError(api::Error* error) noexcept;

void Warn(const std::string& message);

// Call it in a `catch`.
OwnedError CurrentError() noexcept;

// Returns null if `body` does.
template <typename Body>
OwnedError Catching(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return CurrentError();
  }
}

}  // namespace aoti::triton
