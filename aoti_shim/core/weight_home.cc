#include "aoti_shim/core/weight_home.h"

#include <cstring>
#include <memory>
#include <utility>

namespace aoti::shim {
namespace {

// The first call for a storage decides.
WeightHome* HomeOf(const Storage& storage, FunctionRef<std::shared_ptr<WeightHome>()> make) {
  return storage.Derived<std::shared_ptr<WeightHome>>({}, make).get();
}

WeightHome* ReleasingHomeOf(const Tensor& tensor) {
  WeightHome* const home = WeightHome::Of(tensor);
  return home != nullptr && home->terms().release ? home : nullptr;
}

Tensor SameViewOf(Storage storage, const Tensor& view) {
  return {std::move(storage), view.dtype(), view.sizes(), view.strides(), view.offset()};
}

}  // namespace

void WeightHome::Attach(const Tensor& weight, Terms terms) {
  HomeOf(weight.storage(),
         [&] { return std::make_shared<WeightHome>(weight.numel(), std::move(terms)); });
}

WeightHome* WeightHome::Of(const Tensor& view) {
  if (!view.defined() || !view.is_constant()) return nullptr;
  return HomeOf(view.storage(), [] { return std::shared_ptr<WeightHome>(); });
}

void WeightHome::Pack(const Tensor& view, FunctionRef<Unpack(const Tensor&)> pack) {
  const std::scoped_lock lock(mutex_);
  if (unpack_) {
    pack(SameViewOf(Rebuild(view), view));
    return;
  }
  Unpack unpack = pack(view);
  if (!unpack || !terms_.release || pinned_ || !view.is_dense() || view.numel() != elements_)
    return;
  sizes_ = view.sizes();
  strides_ = view.strides();
  offset_ = view.offset();
  unpack_ = std::move(unpack);
  terms_.release();
}

Storage WeightHome::CopyStorage(const Tensor& view) {
  const std::scoped_lock lock(mutex_);
  if (unpack_) return Rebuild(view);
  Storage copy = Storage::AllocateOnHost(view.storage().nbytes());
  std::memcpy(copy.data(), view.storage().data(), copy.nbytes());
  return copy;
}

bool WeightHome::Pin() {
  if (pinned_) return true;
  const std::scoped_lock lock(mutex_);
  pinned_ = !unpack_;
  return pinned_;
}

Storage WeightHome::Rebuild(const Tensor& view) const {
  Storage copy = Storage::AllocateOnHost(view.storage().nbytes());
  unpack_(Tensor(copy, view.dtype(), sizes_, strides_, offset_));
  return copy;
}

Tensor Readable(const Tensor& tensor) {
  WeightHome* const home = ReleasingHomeOf(tensor);
  return home != nullptr ? SameViewOf(home->CopyStorage(tensor), tensor) : tensor;
}

Tensor KeptReadable(const Tensor& tensor) {
  WeightHome* const home = ReleasingHomeOf(tensor);
  if (home == nullptr || home->Pin()) return tensor;
  struct Kept {
    Storage copy;
  };
  const auto copy = [&] {
    const auto owner = std::make_shared<Storage>(home->CopyStorage(tensor));
    return Kept{{owner->data(), owner->nbytes(), Device{}, StorageKind::kConstantWeight, owner}};
  };
  return SameViewOf(tensor.storage().Derived<Kept>({}, copy).copy, tensor);
}

}  // namespace aoti::shim
