#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace aoti::shim::cpu {

// A stream of random numbers. After Seed(n) it is the stream that PyTorch's CPU
// generator gives after torch.manual_seed(n). One thread at a time may use it.
class Generator {
 public:
  // Makes `generator` the one that this thread's operators draw from.
  class Scope {
   public:
    explicit Scope(Generator& generator) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Generator* previous_;
  };

  // Unless it is seeded first, it seeds itself from the system on first use.
  Generator();
  ~Generator();

  // The generator of the innermost Scope, or else one of this thread's own.
  static Generator& Current();

  void Seed(uint64_t seed);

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

  std::unique_ptr<Engine> engine_;
  std::optional<double> spare_normal_;
};

}  // namespace aoti::shim::cpu
