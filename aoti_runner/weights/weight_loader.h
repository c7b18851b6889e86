// Gathers the first generation of weights, with one copy of what several models have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/weights/weight_binder.h"
#include "aoti_runner/weights/weight_memory.h"
#include "aoti_runner/weights/weights.h"
#include "formats/package/compiled_model.h"
#include "formats/package/state_plan.h"

namespace aoti::runner {

// For each model in turn, call Begin, then Add for each weight that its library declares, then End.
class WeightLoader {
 public:
  WeightLoader(const formats::StatePlan& plan, shim::Precision precision);

  // Adds the weights that the model is to be handed. The others will be carved from `packaged`.
  void Begin(const formats::CompiledModel& model, Device device,
             std::shared_ptr<WeightMemory> packaged);
  // The result lasts until the next call.
  const Weight& Add(const WeightBinder::Declared& declared);
  // The current model's, so far.
  std::span<const Weight> added() const { return std::span(weights_->list).subspan(first_); }
  // `names` are the library's own, one for each weight.
  WeightRange End(std::span<const std::string> names);

  // No operator may see a weight before this.
  std::shared_ptr<const Weights> Finish();

 private:
  // A storage that one weight or several view.
  struct Shared {
    shim::Storage as_packaged;  // On the host.
    shim::Storage in_use;
    std::shared_ptr<WeightMemory> memory;
    std::shared_ptr<const InitialState> initial;
    std::vector<size_t> positions;
  };

  void AddAbsent(Device device);
  void AddFromFiles(Device device);
  Weight& Append(DType dtype, shim::IntSpan sizes, shim::IntSpan strides, Device device);
  Shared& Share(const Weight& weight, const WeightBinder::Declared& declared);
  Shared& NewShared(const Weight& weight, const shim::Storage& on_host);
  void FindTwins();

  const formats::StatePlan& plan_;
  std::shared_ptr<WeightPacking> packing_;
  std::shared_ptr<Weights> weights_ = std::make_shared<Weights>();
  std::vector<std::string> files_of_weights_;  // By position. Empty for one that has none.

  std::vector<Shared> shared_;
  std::map<size_t, size_t> shared_by_buffer_;
  std::multimap<std::string, size_t> shared_by_content_;
  std::map<std::string, shim::Storage> read_files_;

  // Of the current model.
  const formats::CompiledModel* model_ = nullptr;
  const formats::ModelState* state_;
  std::shared_ptr<WeightMemory> memory_;
  size_t first_ = 0;
};

}  // namespace aoti::runner
