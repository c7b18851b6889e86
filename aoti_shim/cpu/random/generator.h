#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace aoti::shim::cpu {

// A stream of random numbers. After Seed(n) it is the stream that PyTorch's CPU
// generator gives after torch.manual_seed(n). Threads that share one hold its
// mutex while they use it.
class Generator {
 public:
  class Scope;

  // Unless it is seeded first, it seeds itself from the system on first use.
  Generator();
  ~Generator();

  // The generator of the innermost Scope, or else one of this thread's own.
  static Generator& Current();

  std::mutex& mutex() { return mutex_; }

  void Seed(uint64_t seed);

  // Whether it was ever given a seed, so that what it draws can be repeated.
  bool is_seeded() const { return seed_.has_value(); }
  // Text from which Restore continues the stream. That throws kBadFormat for any other.
  std::string Save() const;
  void Restore(const std::string& saved);
  // Makes it seed itself from the system again.
  void Unseed();

  uint32_t Bits32();
  uint64_t Bits64();

  // Uniform in [0, 1), with all the precision of float or double.
  template <typename Real>
  Real Uniform() {
    if constexpr (sizeof(Real) == sizeof(float)) {
      return static_cast<Real>(Bits32() & ((1U << 24) - 1)) * 0x1p-24F;
    } else {
      return static_cast<Real>(Bits64() & ((uint64_t{1} << 53) - 1)) * 0x1p-53;
    }
  }

  // A standard normal. They are made in pairs, and the second is kept for the next call.
  double Normal();

 private:
  struct Engine;

  std::mutex mutex_;
  std::optional<uint32_t> seed_;
  std::unique_ptr<Engine> engine_;  // Made by the first draw.
  std::optional<double> spare_normal_;
};

// Makes `generator` the one that this thread's operators draw from. With a seed
// they draw from a new stream that no other thread can disturb, and `generator`
// continues that stream afterwards.
class Generator::Scope {
 public:
  explicit Scope(Generator& generator, std::optional<uint64_t> seed = std::nullopt) noexcept;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Generator& shared_;
  std::optional<Generator> seeded_;
  Generator* previous_;
};

}  // namespace aoti::shim::cpu
