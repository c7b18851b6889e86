#include "triton_backend/sequences.h"

#include "base/fail.h"

namespace aoti::triton {
namespace {

// A request that Triton has accepted may still wait in its queue.
constexpr std::chrono::seconds kTimeInQueue{60};

}  // namespace

Sequences::Sequences(const Model& model, std::chrono::microseconds patience)
    : model_(model), lifetime_(patience + kTimeInQueue) {}

std::shared_ptr<Session> Sequences::Start(const std::string& id) {
  End(id);
  auto session = std::make_shared<Session>(model_);
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  std::erase_if(entries_, [&](const auto& each) {
    return now - each.second.last_used > lifetime_ && each.second.session.use_count() == 1;
  });
  entries_[id] = {session, now};
  return session;
}

std::shared_ptr<Session> Sequences::Continue(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) {
    Fail(ErrorCode::kInvalidArgument, "the sequence ", id,
         " has no state any more; start it again");
  }
  found->second.last_used = Clock::now();
  return found->second.session;
}

void Sequences::End(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(id);
}

}  // namespace aoti::triton
