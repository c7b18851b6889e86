#include "aoti_runner/session/session.h"

#include <map>
#include <utility>

#include "aoti_runner/session/state_file.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::runner {
namespace {

using shim::Storage;

std::unique_ptr<shim::cuda::Fence> NewFence(const LoadedPackage& package) {
  const std::optional<Device>& gpu = package.state_gpu();
  return gpu ? shim::cuda::DeviceGuard(gpu->index).library().NewFence() : nullptr;
}

// Each buffer under its name among the package's weights.
std::vector<NamedBuffer> NameBuffers(const LoadedPackage& package, const Weights& weights,
                                     std::span<const Storage> slots) {
  std::map<size_t, size_t> slot_at;
  for (size_t position = 0; position < weights.list.size(); ++position) {
    if (weights.list[position].buffer) slot_at.emplace(position, slot_at.size());
  }
  std::vector<NamedBuffer> buffers;
  for (size_t i = 0; const WeightIndex::Entry* entry = package.weight_index().At(i); ++i) {
    const auto slot = slot_at.find(entry->positions.front());
    if (slot == slot_at.end()) continue;
    buffers.push_back({entry->name, weights.list[slot->first].ViewOf(slots[slot->second])});
  }
  return buffers;
}

}  // namespace

Session::Session(std::shared_ptr<const LoadedPackage> package, const SessionSettings& settings)
    : package_(std::move(package)), seed_(settings.seed ? settings.seed : package_->seed()) {
  package_->RequireSessions();
  state_.last_gpu_run = NewFence(*package_);
  Restart();
  if (!settings.state_path) return;
  Restore(*settings.state_path);
  if (settings.seed) SeedGenerator();
}

Session::Session(Session& original, std::optional<uint64_t> seed)
    : package_(original.package_), seed_(seed ? seed : original.seed_) {
  state_.last_gpu_run = NewFence(*package_);
  const Turn::Hold turn(original.state_.turn);
  RequireWhole(original.state_);
  WaitForGpu();
  state_.slots = MakeSlots(*package_->weights(), [&](const Weight& weight, size_t slot) {
    return CopyState(original.state_.slots[slot], weight.device);
  });
  // Nobody asked to repeat an unseeded stream, and forks that sample should part ways.
  if (seed) {
    SeedGenerator();
  } else if (original.state_.generator.is_seeded()) {
    state_.generator.Restore(original.state_.generator.Save());
  }
}

Session::~Session() {
  try {
    WaitForGpu();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a kernel has failed, so none is running.
  }
}

void Session::Reset() {
  const Turn::Hold turn(state_.turn);
  WaitForGpu();
  Restart();
}

void Session::Save(const std::string& path) {
  const Turn::Hold turn(state_.turn);
  RequireWhole(state_);
  WaitForGpu();
  const std::shared_ptr<const Weights> weights = package_->weights();
  WriteStateFile(path, OwnerOf(package_->code_checksum(), *weights),
                 NameBuffers(*package_, *weights, state_.slots),
                 state_.generator.is_seeded() ? state_.generator.Save() : "");
}

std::vector<Storage> Session::MakeSlots(
    const Weights& weights, FunctionRef<Storage(const Weight&, size_t slot)> make) const {
  std::map<size_t, Storage> by_buffer;
  std::vector<Storage> slots;
  for (const Weight& weight : weights.list) {
    if (!weight.buffer) continue;
    Storage& storage = by_buffer[*weight.buffer];
    if (!storage) storage = make(weight, slots.size());
    slots.push_back(storage);
  }
  return slots;
}

void Session::Restart() {
  const std::shared_ptr<const Weights> weights = package_->weights();
  state_.slots = MakeSlots(*weights, [&](const Weight& weight, size_t /*slot*/) {
    if (!weight.initial) Fail(ErrorCode::kInvalidArgument, DescribeMissing(weights->list));
    return weight.initial->NewCopy(weight.device);
  });
  state_.is_torn = false;
  SeedGenerator();
}

void Session::Restore(const std::string& path) {
  const std::shared_ptr<const Weights> weights = package_->weights();
  try {
    const std::string random = ReadStateFile(path, OwnerOf(package_->code_checksum(), *weights),
                                             NameBuffers(*package_, *weights, state_.slots));
    if (!random.empty()) state_.generator.Restore(random);
  } catch (const Error&) {
    RethrowWithContext(path);
  }
  WaitForGpu();
  // Frees the pages that hold only zeros.
  state_.slots = MakeSlots(*weights, [&](const Weight& weight, size_t slot) {
    return shim::IsGpu(weight.device) ? state_.slots[slot]
                                      : CopyState(state_.slots[slot], weight.device);
  });
}

void Session::SeedGenerator() { seed_ ? state_.generator.Seed(*seed_) : state_.generator.Unseed(); }

// Runs on any stream may still be at work on the buffers.
void Session::WaitForGpu() const {
  const std::optional<Device>& gpu = package_->state_gpu();
  if (gpu) shim::cuda::DeviceGuard(gpu->index).library().SynchronizeDevice();
}

}  // namespace aoti::runner
