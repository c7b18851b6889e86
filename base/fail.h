// Builds messages and raises errors.
#pragma once

#include <aoti/dtype.h>
#include <aoti/error.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace aoti {

// The parts that Concat understands. Another type joins them by overloading
// Append in its own namespace. Nearly every file builds messages, so little of this is inline.
void Append(std::string& out, std::string_view text);
void Append(std::string& out, const char* text);
void Append(std::string& out, char letter);
void Append(std::string& out, DType dtype);
void Append(std::string& out, int64_t number);
void Append(std::string& out, uint64_t number);
void Append(std::string& out, double number);
void Append(std::string& out, std::span<const int64_t> numbers);  // "[2, 3]"
template <std::integral T>
void Append(std::string& out, T number) {
  Append(out, static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(number));
}

template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::string out;
  (Append(out, parts), ...);
  return out;
}

// Concatenates `items` with `separator` between them.
template <typename Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  std::string out;
  std::string_view gap;
  for (const auto& item : items) {
    out += gap;
    Append(out, item);
    gap = separator;
  }
  return out;
}

[[noreturn]] void Throw(ErrorCode code, const std::string& message);

namespace detail {

// A part without its type. Each of the thousand checks then adds little code of its own.
struct ErasedPart {
  const void* value;
  void (*append)(std::string& out, const void* value);
};

[[noreturn]] void ThrowParts(ErrorCode code, std::initializer_list<ErasedPart> parts);

template <typename Part>
void AppendErased(std::string& out, const void* value) {
  if constexpr (std::is_same_v<Part, char[]>) {
    Append(out, static_cast<const char*>(value));
  } else {
    Append(out, *static_cast<const Part*>(value));
  }
}

template <typename>
using Address = const void*;

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void FailWith(ErrorCode code, Address<Parts>... values) {
  ThrowParts(code, {{values, AppendErased<Parts>}...});
}

// Literals of every length are one type here.
template <typename Part>
using Unsized =
    std::conditional_t<std::is_same_v<std::remove_extent_t<Part>, char> && std::is_array_v<Part>,
                       char[], Part>;

}  // namespace detail

// Throws an Error whose message is the concatenated parts. The work is out of line, so
// that a check costs its caller one branch.
template <typename... Parts>
[[noreturn, gnu::always_inline]] inline void Fail(ErrorCode code, const Parts&... parts) {
  detail::FailWith<detail::Unsized<Parts>...>(code, std::addressof(parts)...);
}

// Throws for the system call that has just set errno: "<action>: <reason>".
[[noreturn]] void FailWithErrno(std::string_view action);

// The exception being handled, as an Error. Call it only inside a catch block.
Error CurrentError();

// Rethrows the exception being handled as an Error: "<context>: <message>".
[[noreturn]] void RethrowWithContext(std::string_view context);

}  // namespace aoti
