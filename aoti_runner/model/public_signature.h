#pragma once

#include <aoti/c/model.h>

#include <deque>
#include <string>
#include <vector>

#include "aoti_runner/model/instance.h"
#include "formats/package/compiled_model.h"
#include "formats/signature/call_spec.h"

namespace aoti::runner {

// Owns an AotiSignature and all that it points to.
class PublicSignature {
 public:
  // `incomplete_reason` is for a model that has no signature.
  PublicSignature(const CallInterface& interface, const formats::CompiledModel& model,
                  const std::string& incomplete_reason, Device device);
  PublicSignature(const PublicSignature&) = delete;
  PublicSignature& operator=(const PublicSignature&) = delete;

  const AotiSignature& get() const { return signature_; }
  const std::vector<std::string>& input_names() const { return input_names_; }

 private:
  const char* Keep(std::string text);

  std::vector<formats::Names> possible_names_;
  std::vector<std::string> input_names_;
  std::vector<formats::OutputType> output_types_;
  // Deques, because their elements never move.
  std::deque<std::string> strings_;
  std::deque<std::vector<AotiDim>> dims_;
  std::deque<AotiInputInfo> inputs_;
  std::deque<AotiOutputInfo> outputs_;
  std::deque<std::vector<const char*>> name_lists_;
  std::vector<const char* const*> name_list_pointers_;
  std::vector<const AotiInputInfo*> input_pointers_;
  std::vector<const AotiOutputInfo*> output_pointers_;
  AotiSignature signature_{};
};

}  // namespace aoti::runner
