#pragma once

#include <aoti/model.h>

#include <atomic>
#include <cstdint>

namespace aoti::testing {

// Moves when it is told to, and by `tick` each time that it is read.
struct FakeClock {
  ObserveOptions Options() {
    return {.clock =
                [](void* state) {
                  auto& self = *static_cast<FakeClock*>(state);
                  return self.now += self.tick;
                },
            .clock_state = this};
  }

  int64_t tick = 0;
  std::atomic<int64_t> now = 1'000'000'000;
};

}  // namespace aoti::testing
