#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace aoti {

inline constexpr size_t kMaxJsonDepth = 2048;

// Parsed JSON that is safe to hold when memory runs out. A bare nlohmann::json allocates in its
// destructor, which then ends the process.
class JsonDocument {
 public:
  // Throws only std::bad_alloc.
  explicit JsonDocument(std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  // Null if the text is malformed or nested too deep, and then `error` says why.
  const nlohmann::json& root() const { return root_; }
  const std::string& error() const { return error_; }

 private:
  JsonDocument() = default;

  nlohmann::json root_;
  std::string error_;
};

}  // namespace aoti
