#include "aoti_shim/cpu/random/generator.h"

#include <bit>
#include <cmath>
#include <locale>
#include <numbers>
#include <random>
#include <sstream>
#include <utility>

#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

// Every run uses it; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] thread_local Generator* current_generator = nullptr;

}  // namespace

// std::mt19937 on words of 32 bits, which fill vectors twice as well as its own.
struct Generator::Engine
    : std::mersenne_twister_engine<uint32_t, 32, 624, 397, 31, 0x9908b0df, 11, 0xffffffff, 7,
                                   0x9d2c5680, 15, 0xefc60000, 18, 1812433253> {
  using mersenne_twister_engine::mersenne_twister_engine;
};

Generator::Scope::Scope(Generator& generator, std::optional<uint64_t> seed) noexcept
    : shared_(generator), previous_(std::exchange(current_generator, &generator)) {
  if (!seed) return;
  current_generator = &seeded_.emplace();
  current_generator->Seed(*seed);
}

Generator::Scope::~Scope() {
  current_generator = previous_;
  if (!seeded_) return;
  const std::scoped_lock lock(shared_.mutex_);
  shared_.seed_ = seeded_->seed_;
  shared_.engine_ = std::move(seeded_->engine_);
  shared_.spare_normal_ = seeded_->spare_normal_;
}

Generator::Generator() = default;

Generator::~Generator() = default;

Generator& Generator::Current() {
  if (current_generator != nullptr) return *current_generator;
  thread_local Generator own;
  return own;
}

void Generator::Seed(uint64_t seed) {
  seed_ = static_cast<uint32_t>(seed);
  engine_.reset();
  spare_normal_.reset();
}

void Generator::Unseed() {
  Seed(0);
  seed_.reset();
}

// Numbers: the seed; whether there is a spare normal, and its bits; then any engine, in the form
// that the standard library gives it.
std::string Generator::Save() const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << seed_.value_or(0) << ' ' << spare_normal_.has_value() << ' '
       << std::bit_cast<uint64_t>(spare_normal_.value_or(0));
  if (engine_) text << ' ' << *engine_;
  return text.str();
}

void Generator::Restore(const std::string& saved) {
  std::istringstream text(saved);
  text.imbue(std::locale::classic());
  uint32_t seed = 0;
  bool has_spare = false;
  uint64_t spare = 0;
  text >> seed >> has_spare >> spare;
  Seed(seed);
  if (has_spare) spare_normal_ = std::bit_cast<double>(spare);
  if (!text.eof()) text >> *(engine_ = std::make_unique<Engine>(seed));
  if (text.fail()) Fail(ErrorCode::kBadFormat, "the state of its random numbers is damaged");
}

uint32_t Generator::Bits32() {
  if (!engine_) engine_ = std::make_unique<Engine>(seed_ ? *seed_ : std::random_device()());
  return static_cast<uint32_t>((*engine_)());
}

uint64_t Generator::Bits64() {
  const uint64_t high = Bits32();
  return high << 32 | Bits32();
}

double Generator::Normal() {
  if (const std::optional<double> spare = std::exchange(spare_normal_, std::nullopt)) return *spare;
  const double angle = 2 * std::numbers::pi * Uniform<double>();
  const double radius = std::sqrt(-2 * std::log1p(-Uniform<double>()));
  spare_normal_ = radius * std::sin(angle);
  return radius * std::cos(angle);
}

}  // namespace aoti::shim::cpu
