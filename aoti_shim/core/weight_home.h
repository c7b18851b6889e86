// What the owner of a constant weight tells the kernels that make packed copies of it.
//
// Where matrix products are a weight's only readers, its packed copy can take its place: the
// original's memory is given back, and anyone else who asks gets the elements rebuilt.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

#include "aoti_shim/core/tensor.h"
#include "base/function_ref.h"

namespace aoti::shim {

// What float32 weights are rounded to.
enum class Precision : uint8_t { kExact, kBFloat16, kInt8, kInt4 };

class WeightHome {
 public:
  struct Terms {
    Precision precision = Precision::kExact;
    // Memory for a packed copy, aligned to 64 bytes.
    std::function<Storage(size_t bytes)> allocate;
    // Gives back the original's memory. Empty if that must stay.
    std::function<void()> release;
  };
  // Writes the elements that were packed to a tensor of their sizes.
  using Unpack = std::function<void(const Tensor& to)>;

  // For a constant that no operator has seen yet.
  static void Attach(const Tensor& weight, Terms terms);
  // Null unless `view` is of a weight that has a home.
  static WeightHome* Of(const Tensor& view);

  WeightHome(int64_t elements, Terms terms) : elements_(elements), terms_(std::move(terms)) {}

  const Terms& terms() const { return terms_; }

  // Calls `pack` with the elements of `view`. If those are the whole weight, `pack` returns a way
  // back and the terms allow it, the original is then released.
  void Pack(const Tensor& view, FunctionRef<Unpack(const Tensor& readable)> pack);

  // All of the storage of `view`, in memory that stays.
  Storage CopyStorage(const Tensor& view);

  // Makes the original stay for good. False if it has gone already.
  bool Pin();

 private:
  Storage Rebuild(const Tensor& view) const;

  int64_t elements_;
  Terms terms_;
  std::mutex mutex_;
  std::atomic<bool> pinned_ = false;
  // Set once the original is released, with the view that was packed.
  Unpack unpack_;
  Dims sizes_;
  Dims strides_;
  int64_t offset_ = 0;
};

// All that reads a weight and is no packed product goes through one of these. The first copies one
// that may be released. The second pins it, or if it is too late, keeps a copy with it.
Tensor Readable(const Tensor& tensor);
Tensor KeptReadable(const Tensor& tensor);

}  // namespace aoti::shim
