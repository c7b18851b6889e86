#include "triton_backend/errors.h"

#include <aoti/error.h>

#include <new>

namespace aoti::triton {
namespace {

constexpr const char* kOrigin = "aoti";

api::Code CodeFor(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
    case ErrorCode::kBadFormat:
      return api::Code::kInvalidArgument;
    case ErrorCode::kNotFound:
      return api::Code::kNotFound;
    case ErrorCode::kUnsupported:
      return api::Code::kUnsupported;
    case ErrorCode::kOutOfMemory:
      return api::Code::kUnavailable;
    case ErrorCode::kCancelled:
      return api::Code::kCancelled;
    default:
      return api::Code::kInternal;
  }
}

}  // namespace

void Check(api::Error* error) {
  if (const OwnedError owned{error}) {
    throw Error(ErrorCode::kInvalidArgument, api::TRITONSERVER_ErrorMessage(error));
  }
}

void LogIfError(api::Error* error) noexcept {
  if (const OwnedError owned{error}) {
    const OwnedError unloggable(api::TRITONSERVER_LogMessage(
        api::LogLevel::kError, kOrigin, 0, api::TRITONSERVER_ErrorMessage(error)));
  }
}

void Warn(const std::string& message) {
  Check(api::TRITONSERVER_LogMessage(api::LogLevel::kWarning, kOrigin, 0, message.c_str()));
}

OwnedError CurrentError() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return OwnedError(api::TRITONSERVER_ErrorNew(CodeFor(error.code()), error.what()));
  } catch (const std::bad_alloc&) {
    return OwnedError(api::TRITONSERVER_ErrorNew(api::Code::kUnavailable, "out of memory"));
  } catch (const std::exception& error) {
    return OwnedError(api::TRITONSERVER_ErrorNew(api::Code::kInternal, error.what()));
  }
}

}  // namespace aoti::triton
