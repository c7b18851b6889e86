#include "tests/cuda/double/threads.h"

#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <cstddef>
#include <memory>
#include <utility>

// swapcontext makes a system call, so it only starts each fiber. From then on they use longjmp.
// NOLINTBEGIN(cert-err52-cpp, modernize-avoid-setjmp-longjmp)

namespace aoti::fake {

Position position;

namespace {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxThreads = 1024;
constexpr size_t kStackBytes = size_t{128} << 10;

struct Fiber {
  std::unique_ptr<std::array<char, kStackBytes>> stack;
  std::jmp_buf resume;
  bool is_running = false;
};

struct Barrier {
  unsigned arrived = 0;
  unsigned round = 0;
};

// The GPU's lock guards these.
std::array<Fiber, kMaxThreads> fibers;
std::jmp_buf launcher;
const Work* kernel = nullptr;
unsigned running = 0;
Barrier block_barrier;
std::array<Barrier, kMaxThreads / kWarpSize> warp_barriers;
// Alternate rounds use the two, as a lane may be a round ahead of those that have yet to read.
std::array<std::array<float, kMaxThreads>, 2> offered;

// Gives way to the next thread that is running, of the `count` that this one is among.
void Yield(unsigned count) {
  const unsigned self = position.thread.x;
  if (_setjmp(fibers[self].resume) != 0) return;
  if (running == 0) _longjmp(launcher, 1);
  unsigned next = self;
  do {
    next = next / count * count + (next + 1) % count;
  } while (!fibers[next].is_running);
  Demand(next != self, "a thread waits for others that have returned");
  position.thread.x = next;
  _longjmp(fibers[next].resume, 1);
}

void Arrive(Barrier& barrier, unsigned count) {
  const unsigned round = barrier.round;
  if (++barrier.arrived == count) barrier = {0, round + 1};
  while (barrier.round == round) Yield(count);
}

void FiberMain() {
  if (_setjmp(fibers[position.thread.x].resume) == 0) _longjmp(launcher, 1);
  while (true) {
    (*kernel)();
    fibers[position.thread.x].is_running = false;
    --running;
    Yield(position.threads.x);
  }
}

void StartFiber(unsigned index) {
  fibers[index].stack = std::make_unique_for_overwrite<std::array<char, kStackBytes>>();
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {.ss_sp = fibers[index].stack->data(), .ss_size = kStackBytes};
  makecontext(&context, FiberMain, 0);
  position.thread.x = index;
  if (_setjmp(launcher) == 0) setcontext(&context);
}

void RunBlock() {
  running = position.threads.x;
  for (unsigned i = 0; i < running; ++i) fibers[i].is_running = true;
  position.thread.x = 0;
  if (_setjmp(launcher) == 0) _longjmp(fibers[0].resume, 1);
}

}  // namespace

cudaError_t EnqueueKernel(const cudaLaunchConfig_t& launch, Work thread) {
  const dim3 blocks = launch.gridDim;
  const dim3 threads = launch.blockDim;
  if (blocks.x == 0 || threads.x == 0 || threads.x > kMaxThreads)
    return cudaErrorInvalidConfiguration;
  return TheGpu()->Enqueue(launch.stream, [blocks, threads, thread = std::move(thread)] {
    for (unsigned i = 0; i < threads.x; ++i) {
      if (!fibers[i].stack) StartFiber(i);
    }
    kernel = &thread;
    position = {.threads = threads, .blocks = blocks};
    for (; position.block.x < blocks.x; ++position.block.x) RunBlock();
  });
}

void WaitForBlock() { Arrive(block_barrier, position.threads.x); }

float ExchangeInWarp(float value, int lane) {
  const unsigned self = position.thread.x;
  Barrier& barrier = warp_barriers[self / kWarpSize];
  std::array<float, kMaxThreads>& values = offered[barrier.round % 2];
  values[self] = value;
  Arrive(barrier, kWarpSize);
  return values[self / kWarpSize * kWarpSize + lane];
}

}  // namespace aoti::fake

// NOLINTEND(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
