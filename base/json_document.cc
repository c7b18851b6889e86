#include "base/json_document.h"

#include <utility>
#include <vector>

#include "base/fail.h"

namespace aoti {
namespace {

using Json = nlohmann::json;

// Makes `value` null from the leaves up, since destroying an empty container allocates nothing.
void Dismantle(Json& value) noexcept {
  if (value.is_structured()) {
    for (Json& child : value) Dismantle(child);
    value.clear();
  }
  value = nullptr;
}

// Builds the tree in place, so that no container ever lives outside it.
class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  TreeBuilder(Json& root, std::string& error) : next_(&root), error_(error) {}

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(number_integer_t value) override { return Add(value); }
  bool number_unsigned(number_unsigned_t value) override { return Add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return Add(value); }
  bool string(string_t& value) override { return Add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }  // Text holds none.

  bool start_object(size_t /*size*/) override { return Open(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return Open(Json::value_t::array); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(string_t& name) override {
    next_ = &(*open_.back())[std::move(name)];
    Dismantle(*next_);  // The last of equal keys counts.
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    error_ = error.what();
    return false;
  }

 private:
  bool Add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    next_->swap(value);
    return true;
  }

  bool Open(Json::value_t type) {
    if (open_.size() == kMaxJsonDepth) {
      error_ = Concat("it is nested more than ", kMaxJsonDepth, " deep");
      return false;
    }
    Add(type);
    open_.push_back(next_);
    return true;
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  std::vector<Json*> open_;
  Json* next_;  // Where the next value goes, unless that is the end of an array.
  std::string& error_;
};

}  // namespace

// Delegating makes the destructor run if parsing throws.
JsonDocument::JsonDocument(std::string_view text) : JsonDocument() {
  TreeBuilder builder(root_, error_);
  if (!Json::sax_parse(text, &builder)) Dismantle(root_);
}

JsonDocument::~JsonDocument() { Dismantle(root_); }

}  // namespace aoti
