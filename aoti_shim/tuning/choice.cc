#include "aoti_shim/tuning/choice.h"

#include <utility>

namespace aoti::shim::tuning {
namespace {

// Read by every matrix product; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] thread_local Chooser* current_chooser = nullptr;

}  // namespace

Chooser::Scope::Scope(Chooser* chooser) noexcept
    : previous_(std::exchange(current_chooser, chooser)) {}

Chooser::Scope::~Scope() { current_chooser = previous_; }

Chooser* Chooser::Current() noexcept { return current_chooser; }

void RunChosen(const Site& site, FunctionRef<void(size_t)> run) {
  Chooser* const chooser = current_chooser;
  if (chooser == nullptr) {
    run(0);
    return;
  }
  const Chooser::Scope no_nested_choices(nullptr);
  chooser->Dispatch(site, run);
}

}  // namespace aoti::shim::tuning
