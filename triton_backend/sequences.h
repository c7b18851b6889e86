#pragma once

#include <aoti/session.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace aoti::triton {

// The session of each sequence, by its id. Any thread may use it.
class Sequences {
 public:
  // Triton drops a sequence that has been idle for `patience`, and does not tell the back end.
  Sequences(const Model& model, std::chrono::microseconds patience);

  std::shared_ptr<Session> Start(const std::string& id);
  // Throws if there is none.
  std::shared_ptr<Session> Continue(const std::string& id);
  void End(const std::string& id);

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::shared_ptr<Session> session;
    Clock::time_point last_used;
  };

  const Model& model_;
  Clock::duration lifetime_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace aoti::triton
