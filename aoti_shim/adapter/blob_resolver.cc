#include "aoti_shim/adapter/blob_resolver.h"

#include <utility>

namespace aoti::shim {
namespace {

thread_local BlobResolver* current_resolver = nullptr;

}  // namespace

BlobResolver::BlobResolver() noexcept : previous_(std::exchange(current_resolver, this)) {}

BlobResolver::~BlobResolver() { current_resolver = previous_; }

BlobResolver* BlobResolver::Current() noexcept { return current_resolver; }

}  // namespace aoti::shim
