#pragma once

#include <aoti/c/model.h>

#include <deque>
#include <string>
#include <vector>

#include "aoti_runner/instance.h"
#include "schemas/signature.h"

namespace aoti::runner {

// Owns an AotiSignature and all that it points to.
class PublicSignature {
 public:
  // `signature` is null, and `incomplete_reason` says why, for a model without one.
  PublicSignature(const CallInterface& interface, const schemas::Signature* signature,
                  const std::string& incomplete_reason, Device device);
  PublicSignature(const PublicSignature&) = delete;
  PublicSignature& operator=(const PublicSignature&) = delete;

  const AotiSignature& get() const { return signature_; }
  const std::vector<std::string>& input_names() const { return input_names_; }

 private:
  const char* Keep(std::string text);

  std::vector<std::string> input_names_;
  // Deques, because their elements never move.
  std::deque<std::string> strings_;
  std::deque<std::vector<AotiDim>> dims_;
  std::deque<AotiInputInfo> inputs_;
  std::deque<AotiOutputInfo> outputs_;
  std::vector<const AotiInputInfo*> input_pointers_;
  std::vector<const AotiOutputInfo*> output_pointers_;
  AotiSignature signature_{};
};

}  // namespace aoti::runner
