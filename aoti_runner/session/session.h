#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "aoti_runner/model/loaded_package.h"
#include "aoti_runner/model/state.h"
#include "aoti_runner/options/options.h"

namespace aoti::runner {

// One copy of a package's state; <aoti/c/session.h> gives its contract.
class Session {
 public:
  Session(std::shared_ptr<const LoadedPackage> package, const SessionSettings& settings);
  // A fork, with random numbers of its own if `seed` is set.
  Session(Session& original, std::optional<uint64_t> seed);
  ~Session();

  const LoadedPackage& package() const { return *package_; }
  State& state() { return state_; }

  void Reset();
  void Save(const std::string& path);

 private:
  // For each slot, what `make` gives for the first slot of its buffer.
  std::vector<shim::Storage> MakeSlots(
      const Weights& weights, FunctionRef<shim::Storage(const Weight&, size_t slot)> make) const;
  void Restart();
  void Restore(const std::string& path);
  void SeedGenerator();
  void WaitForGpu() const;

  std::shared_ptr<const LoadedPackage> package_;
  std::optional<uint64_t> seed_;  // That a reset returns to.
  State state_;
};

}  // namespace aoti::runner
