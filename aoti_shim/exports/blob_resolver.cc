#include "aoti_shim/exports/blob_resolver.h"

#include <utility>

namespace aoti::shim {
namespace {

thread_local BlobResolver* current_resolver = nullptr;

}  // namespace

BlobResolver::BlobResolver() noexcept : previous_(std::exchange(current_resolver, this)) {}

BlobResolver::~BlobResolver() { current_resolver = previous_; }

BlobResolver* BlobResolver::Current() noexcept { return current_resolver; }

void BlobResolver::Watch(Tensor* handle) noexcept {
  newest_handle_ = handle;
  newest_storage_ = handle->storage();
}

void BlobResolver::DeleteLostHandle() noexcept {
  if (newest_storage_ && newest_storage_.is_shared()) delete newest_handle_;
  newest_storage_ = {};
}

}  // namespace aoti::shim
