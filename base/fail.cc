#include "base/fail.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <exception>
#include <new>
#include <system_error>

namespace aoti {

void Append(std::string& out, std::string_view text) { out += text; }
void Append(std::string& out, const char* text) { out += text; }
void Append(std::string& out, char letter) { out += letter; }
void Append(std::string& out, DType dtype) { out += Name(dtype); }
void Append(std::string& out, int64_t number) { out += std::to_string(number); }
void Append(std::string& out, uint64_t number) { out += std::to_string(number); }

void Append(std::string& out, double number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void Append(std::string& out, std::span<const int64_t> numbers) {
  out += Concat('[', Join(numbers), ']');
}

void Throw(ErrorCode code, const std::string& message) { throw Error(code, message); }

void detail::ThrowParts(ErrorCode code, std::initializer_list<ErasedPart> parts) {
  std::string message;
  for (const ErasedPart& part : parts) part.append(message, part.value);
  Throw(code, message);
}

void FailWithErrno(std::string_view action) {
  const int number = errno;
  ErrorCode code = ErrorCode::kSystem;
  if (number == ENOENT || number == ENOTDIR) code = ErrorCode::kNotFound;
  if (number == ENOMEM) code = ErrorCode::kOutOfMemory;
  Fail(code, action, ": ", std::generic_category().message(number));
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kOutOfMemory, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an exception that is not a std::exception"};
  }
}

void RethrowWithContext(std::string_view context) {
  const Error error = CurrentError();
  Fail(error.code(), context, ": ", error.what());
}

}  // namespace aoti
