#include "aoti_runner/c_api/c_error.h"

#include <aoti/c/model.h>

#include <string>

struct AotiError {
  aoti::ErrorCode code;
  std::string message;
};

namespace aoti::runner {
namespace {

// Returned, and never freed, when there is no memory for an error.
AotiError out_of_memory{ErrorCode::kOutOfMemory, "out of memory"};

}  // namespace

AotiError* CurrentCError(std::string_view context) noexcept {
  try {
    const Error error = CurrentError();
    return new AotiError{error.code(), Concat(context, context.empty() ? "" : ": ", error.what())};
  } catch (...) {
    return &out_of_memory;
  }
}

char* NewCString(std::string_view text) {
  char* copy = new char[text.size() + 1];
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

}  // namespace aoti::runner

int32_t aoti_error_code(const AotiError* error) {
  return error != nullptr ? static_cast<int32_t>(error->code) : 0;
}

const char* aoti_error_message(const AotiError* error) {
  return error != nullptr ? error->message.c_str() : "";
}

void aoti_error_release(AotiError* error) {
  if (error != &aoti::runner::out_of_memory) delete error;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the caller gives the string up.
void aoti_string_release(char* string) { delete[] string; }

uint32_t aoti_version_major() { return AOTI_VERSION_MAJOR; }

uint32_t aoti_version_minor() { return AOTI_VERSION_MINOR; }
