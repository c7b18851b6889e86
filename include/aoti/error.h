/// @file
/// The exception that the C++ API throws.
#pragma once

#include <aoti/c/error.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace aoti {

/// The AOTI_ERROR_* codes, which <aoti/c/error.h> describes.
enum class ErrorCode : int32_t {
  kInvalidArgument = AOTI_ERROR_INVALID_ARGUMENT,
  kNotFound = AOTI_ERROR_NOT_FOUND,
  kBadFormat = AOTI_ERROR_BAD_FORMAT,
  kUnsupported = AOTI_ERROR_UNSUPPORTED,
  kModelFailed = AOTI_ERROR_MODEL_FAILED,
  kOutOfMemory = AOTI_ERROR_OUT_OF_MEMORY,
  kSystem = AOTI_ERROR_SYSTEM,
  kInternal = AOTI_ERROR_INTERNAL,
  kTimeout = AOTI_ERROR_TIMEOUT,
  kCancelled = AOTI_ERROR_CANCELLED,
};

/// What every function of the C++ API throws. Its message names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace aoti
