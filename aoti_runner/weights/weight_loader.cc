#include "aoti_runner/weights/weight_loader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::runner {
namespace {

using shim::Storage;
using shim::Tensor;

constexpr auto kConstant = shim::StorageKind::kConstantWeight;

std::vector<const formats::WeightSpec*> UnfoldedSpecs(const formats::CompiledModel& model) {
  std::vector<const formats::WeightSpec*> specs;
  for (const formats::WeightSpec& spec : model.source->weights) {
    if (spec.from_folded) continue;
    if (!spec.dtype || spec.shape.size() != spec.strides.size()) {
      Fail(ErrorCode::kBadFormat, "the packaged source does not describe the weight ",
           spec.original_fqn);
    }
    specs.push_back(&spec);
  }
  return specs;
}

bool HasSameBytes(const Storage& a, const Storage& b) {
  return a == b || (a.nbytes() == b.nbytes() && std::memcmp(a.data(), b.data(), a.nbytes()) == 0);
}

bool IsSameView(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.sizes() == b.sizes() && a.strides() == b.strides() &&
         a.offset() == b.offset();
}

Storage MoveToGpu(const Storage& on_host, Device device) {
  const timing::Region copying(timing::Phase::kRead);
  Storage storage = shim::cuda::AllocateStorage(on_host.nbytes(), device.index,
                                                shim::cuda::Memory::kLasting, kConstant);
  const shim::cuda::DeviceGuard gpu(device.index);
  gpu.library().CopyBytes(storage.data(), on_host.data(), on_host.nbytes(), /*wait=*/true);
  return storage;
}

// The same bytes, which the model may write to.
Storage InPlace(const Storage& storage) {
  return {storage.data(), storage.nbytes(), storage.device(), shim::StorageKind::kMutableWeight,
          std::make_shared<Storage>(storage)};
}

}  // namespace

WeightLoader::WeightLoader(const formats::StatePlan& plan, shim::Precision precision)
    : plan_(plan),
      packing_(std::make_shared<WeightPacking>(precision)),
      state_(plan.models.data()) {
  weights_->packing = packing_;
  // They tell equal weights, and the weights that a saved state belongs to.
  weights_->keeps_checksums =
      plan.models.size() > 1 || (state_->writes && state_->hidden_reason.empty());
}

void WeightLoader::Begin(const formats::CompiledModel& model, Device device,
                         std::shared_ptr<WeightMemory> packaged) {
  model_ = &model;
  memory_ = std::move(packaged);
  first_ = weights_->list.size();
  if (model.weights.storage == formats::WeightStorage::kAbsent) AddAbsent(device);
  if (model.weights.storage == formats::WeightStorage::kFiles) AddFromFiles(device);
}

void WeightLoader::AddAbsent(Device device) {
  for (const formats::WeightSpec* spec : UnfoldedSpecs(*model_)) {
    Weight& weight =
        Append(*spec->dtype, spec->shape, spec->strides, spec->on_host ? Device() : device);
    weight.name = spec->original_fqn;
    if (shim::Product(weight.sizes) > 0) continue;
    weight.value = Tensor::EmptyStrided(weight.dtype, weight.sizes, weight.strides, weight.device);
  }
}

void WeightLoader::AddFromFiles(Device device) {
  std::set<std::string> counted;
  size_t total = 0;
  for (const formats::WeightFile& file : model_->weight_files) {
    if (read_files_.contains(file.name) || !counted.insert(file.name).second) continue;
    if (__builtin_add_overflow(total, WeightMemory::Padded(file.storage.size()), &total)) {
      Fail(ErrorCode::kOutOfMemory, "the weights are larger than the address space");
    }
  }
  memory_ = std::make_shared<WeightMemory>(total);

  size_t offset = 0;
  const std::vector<const formats::WeightSpec*> specs = UnfoldedSpecs(*model_);
  for (size_t i = 0; i < specs.size(); ++i) {
    const formats::WeightFile& file = model_->weight_files[i];
    const formats::WeightSpec& spec = *specs[i];
    Storage& storage = read_files_[file.name];
    if (!storage) {
      storage = memory_->Carve(offset, file.storage.size(), kConstant);
      offset += WeightMemory::Padded(storage.nbytes());
      try {
        file.storage.ReadInto(std::array{std::span(storage.data(), storage.nbytes())});
      } catch (const Error&) {
        RethrowWithContext(Concat("the weight ", spec.original_fqn, " in ", file.name));
      }
    }
    Add({Tensor(storage, *spec.dtype, spec.shape, spec.strides, file.offset),
         spec.on_host ? Device() : device});
    weights_->list.back().name = spec.original_fqn;
    files_of_weights_.back() = file.name;
  }
}

Weight& WeightLoader::Append(DType dtype, shim::IntSpan sizes, shim::IntSpan strides,
                             Device device) {
  const std::optional<size_t> buffer = state_->BufferAt(added().size());
  files_of_weights_.emplace_back();
  return weights_->list.emplace_back(Weight{
      .model = model_->files.name,
      .dtype = dtype,
      .sizes = sizes.ToVector(),
      .strides = strides.ToVector(),
      .device = device,
      .is_written = buffer || (!model_->source && state_->writes),
      .buffer = shim::Product(sizes) > 0 ? buffer : std::nullopt,
  });
}

const Weight& WeightLoader::Add(const WeightBinder::Declared& declared) {
  const Tensor& given = declared.on_host;
  Weight& weight = Append(given.dtype(), given.sizes(), given.strides(), declared.device);
  weight.is_written &= !declared.is_opaque;
  if (given.numel() == 0) {
    weight.value = Tensor::EmptyStrided(weight.dtype, weight.sizes, weight.strides, weight.device);
    return weight;
  }
  if (weights_->keeps_checksums) {
    const timing::Region verifying(timing::Phase::kVerify);
    weight.checksum = Checksum(given);
  }
  Shared& shared = Share(weight, declared);
  shared.positions.push_back(weights_->list.size() - 1);
  weight.value = Tensor(shared.in_use, weight.dtype, weight.sizes, weight.strides, given.offset());
  weight.initial = shared.initial;
  return weight;
}

WeightLoader::Shared& WeightLoader::Share(const Weight& weight,
                                          const WeightBinder::Declared& declared) {
  const Storage& storage = declared.on_host.storage();
  if (weight.buffer) {
    const auto [known, is_new] = shared_by_buffer_.try_emplace(*weight.buffer, shared_.size());
    if (is_new) return NewShared(weight, storage);
    Shared& shared = shared_[known->second];
    const Weight& first = weights_->list[shared.positions.front()];
    const bool is_alike =
        storage == shared.as_packaged ||
        (HasSameBytes(storage, shared.as_packaged) &&
         (first.sizes != weight.sizes || IsSameView(first.value, declared.on_host)));
    if (is_alike && first.device == weight.device) return shared;
    Fail(ErrorCode::kUnsupported, "its buffer ",
         UnfoldedSpecs(*model_).at(added().size() - 1)->original_fqn,
         " is state that it shares with ", first.model,
         ", but the two start with different values or layouts of it; export both "
         "from one state of the module, or load each by its name");
  }
  const bool may_be_shared = plan_.models.size() > 1 || !model_->weight_files.empty();
  if (!may_be_shared) return NewShared(weight, storage);

  // The views of one file have one address, and equal copies have one checksum.
  const std::string kind = Concat(weight.device, weight.dtype, int{declared.is_opaque});
  std::vector<std::string> keys = {Concat(kind, '@', reinterpret_cast<uintptr_t>(storage.data()))};
  if (plan_.models.size() > 1) keys.push_back(Concat(kind, weight.sizes, weight.checksum));
  for (const std::string& key : keys) {
    const auto [begin, end] = shared_by_content_.equal_range(key);
    for (auto known = begin; known != end; ++known) {
      Shared& shared = shared_[known->second];
      if (HasSameBytes(storage, shared.as_packaged)) return shared;
    }
  }
  for (std::string& key : keys) shared_by_content_.emplace(std::move(key), shared_.size());
  return NewShared(weight, storage);
}

WeightLoader::Shared& WeightLoader::NewShared(const Weight& weight, const Storage& on_host) {
  Shared& shared = shared_.emplace_back(Shared{on_host, on_host});
  // A file that an earlier model read lies in that model's memory.
  const auto offset = static_cast<size_t>(on_host.data() - memory_->bytes().data());
  if (offset < memory_->bytes().size()) shared.memory = memory_;
  if (weight.buffer) {
    shared.initial = std::make_shared<InitialState>(on_host);
    shared.in_use = shared.initial->NewCopy(weight.device);
    return shared;
  }
  if (shim::IsGpu(weight.device)) shared.in_use = MoveToGpu(on_host, weight.device);
  if (weight.is_written) shared.in_use = InPlace(shared.in_use);
  return shared;
}

WeightRange WeightLoader::End(std::span<const std::string> names) {
  const std::span<Weight> own = std::span(weights_->list).subspan(first_);
  for (size_t i = 0; i < own.size(); ++i) own[i].name = names[i];
  // The source has told which of them are state.
  const auto has_name = [](const formats::WeightSpec* spec, const std::string& name) {
    return spec->original_fqn == name;
  };
  if (!state_->buffers.empty() && !std::ranges::equal(UnfoldedSpecs(*model_), names, has_name)) {
    Fail(ErrorCode::kBadFormat, "the packaged source is not that of the packaged library");
  }
  packing_->AddModel(*model_, own.size());
  ++state_;
  return {first_, own.size()};
}

// A library may hold one weight several times, and a file may have several names.
void WeightLoader::FindTwins() {
  std::map<std::string, size_t> first_with;
  for (size_t position = 0; position < weights_->list.size(); ++position) {
    Weight& weight = weights_->list[position];
    const std::string type = Concat(weight.dtype, weight.sizes);
    std::vector<std::string> keys = {Concat(type, weight.model, '/', weight.name),
                                     Concat(type, '=', weight.checksum, '=', weight.name)};
    if (const std::string& file = files_of_weights_[position]; !file.empty()) {
      keys.push_back(Concat(type, weight.strides, weight.value.offset(), '@', file));
    }
    weight.first_twin = position;
    for (const std::string& key : keys) {
      const auto found = first_with.find(key);
      if (found != first_with.end()) weight.first_twin = std::min(weight.first_twin, found->second);
    }
    for (const std::string& key : keys) first_with.try_emplace(key, weight.first_twin);
  }
}

std::shared_ptr<const Weights> WeightLoader::Finish() {
  FindTwins();
  for (const Shared& shared : shared_) {
    const Tensor& value = weights_->list[shared.positions.front()].value;
    const bool has_one_view = std::ranges::all_of(shared.positions, [&](size_t position) {
      return IsSameView(weights_->list[position].value, value);
    });
    packing_->Adopt(shared.positions, value, has_one_view ? shared.memory : nullptr);
  }
  // What no weight uses gives its pages back.
  shared_.clear();
  read_files_.clear();
  return std::move(weights_);
}

}  // namespace aoti::runner
