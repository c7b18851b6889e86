#include "aoti_shim/cpu/pool/window_reduce.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// How many adjacent channels are reduced together, in vector registers.
constexpr int64_t kBlock = 16;
constexpr int64_t kByteBlock = 64;

// One output's window in all three dimensions.
struct Box {
  Window depth;
  Window height;
  Window width;
};

// A pooling of a dense [planes, depth, height, width, lanes]. A planar input has
// a plane for each channel, and a channels-last one a lane for each.
class Pooling {
 public:
  Pooling(const Tensor& self, const Windows& windows, DType compute_type)
      : batched_(self.rank() == std::ssize(windows) + 2),
        flat_(windows.size() == 2),
        depth_(flat_ ? &single_ : windows.data()),
        height_(&windows[windows.size() - 2]),
        width_(&windows.back()) {
    Tensor volumes = batched_ ? self : Unsqueeze(self, 0);
    if (flat_) volumes = Unsqueeze(volumes, 2);
    const bool interleaved = volumes.size(1) > 1 && volumes.stride(1) == 1 && !width_->per_plane;
    layout_ = interleaved ? MemoryFormat::kChannelsLast3d : MemoryFormat::kContiguous;
    lanes_ = interleaved ? volumes.size(1) : 1;
    planes_ = volumes.size(0) * (volumes.size(1) / lanes_);
    input_ = Contiguous(Cast(volumes, compute_type), layout_);
    rows_ = input_.size(3);
    cols_ = input_.size(4);
    plane_size_ = input_.size(2) * rows_ * cols_ * lanes_;
  }
  Pooling(const Pooling&) = delete;
  Pooling& operator=(const Pooling&) = delete;
  ~Pooling() = default;

  Tensor NewOutput(DType dtype) const {
    return Tensor::Empty(
        dtype, {input_.size(0), input_.size(1), depth_->size, height_->size, width_->size},
        layout_);
  }

  // Gives what NewOutput returned the rank of the input, and a dtype and format.
  Tensor Finish(const Tensor& output, DType dtype, MemoryFormat format) const {
    const Tensor result = Contiguous(Cast(flat_ ? Squeeze(output, 2) : output, dtype), format);
    const Tensor exact = result.AsStrided(result.sizes(), DenseStrides(result.sizes(), format), 0);
    return batched_ ? exact : Squeeze(exact, 0);
  }

  // Calls `reduce<kLanes>(box, first input lane, index of first output)` to cover the output.
  template <typename T, typename Reduce>
  void ForEachBox(const Reduce& reduce) const {
    const int64_t plane_rows = depth_->size * height_->size;
    if (plane_rows == 0) return;
    const int64_t row_cost = std::max(plane_size_ / plane_rows, width_->size * lanes_) + 1;
    const int64_t grain = CeilDiv(kElementGrain, row_cost);
    ParallelFor(0, planes_ * plane_rows, grain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t plane = row / plane_rows;
        const T* const in = input_.data<T>() + plane * plane_size_;
        Box box = {depth_->At(plane, row % plane_rows / height_->size),
                   height_->At(plane, row % height_->size),
                   {}};
        for (int64_t col = 0; col < width_->size; ++col) {
          box.width = width_->At(plane, col);
          const int64_t out = (row * width_->size + col) * lanes_;
          int64_t lane = 0;
          if constexpr (sizeof(T) == 1) {
            for (; lane + kByteBlock <= lanes_; lane += kByteBlock) {
              reduce.template operator()<kByteBlock>(box, in + lane, out + lane);
            }
          }
          for (; lane + kBlock <= lanes_; lane += kBlock) {
            reduce.template operator()<kBlock>(box, in + lane, out + lane);
          }
          for (; lane < lanes_; ++lane) reduce.template operator()<1>(box, in + lane, out + lane);
        }
      }
    });
  }

  int64_t Position(int64_t z, int64_t y, int64_t x) const { return (z * rows_ + y) * cols_ + x; }

  // Calls `visit(position, lanes at that position)` throughout a box.
  template <typename T, typename Visit>
  [[gnu::always_inline]] void ForEachTap(const Box& box, const T* in, const Visit& visit) const {
    for (int64_t z = box.depth.first; z < box.depth.end; z += depth_->step) {
      for (int64_t y = box.height.first; y < box.height.end; y += height_->step) {
        for (int64_t x = box.width.first; x < box.width.end; x += width_->step) {
          const int64_t position = Position(z, y, x);
          visit(position, in + position * lanes_);
        }
      }
    }
  }

 private:
  bool batched_;
  bool flat_;  // Whether there is no depth.
  AxisWindows single_;
  const AxisWindows* depth_;
  const AxisWindows* height_;
  const AxisWindows* width_;
  MemoryFormat layout_ = MemoryFormat::kContiguous;
  Tensor input_;
  int64_t planes_ = 0;
  int64_t lanes_ = 0;
  int64_t rows_ = 0;
  int64_t cols_ = 0;
  int64_t plane_size_ = 0;
};

template <typename T>
void Average(const Pooling& pooling, std::optional<int64_t> divisor, T* means) {
  pooling.ForEachBox<T>([&]<int64_t kLanes>(const Box& box, const T* in, int64_t out) {
    std::array<T, kLanes> sums{};
    pooling.ForEachTap(box, in, [&](int64_t /*position*/, const T* values) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLanes; ++i) sums[i] += values[i];
    });
    const int64_t weight = box.depth.weight * box.height.weight * box.width.weight;
    const auto count = static_cast<T>(divisor.value_or(weight));
    for (int64_t i = 0; i < kLanes; ++i) means[out + i] = sums[i] / count;
  });
}

template <typename T>
void Max(const Pooling& pooling, T lowest, T* maxima, int64_t* indices) {
  // Positions as wide as the values share their comparison masks.
  using Index = std::conditional_t<sizeof(T) == sizeof(int32_t), int32_t, int64_t>;
  pooling.ForEachBox<T>([&]<int64_t kLanes>(const Box& box, const T* in, int64_t out) {
    std::array<T, kLanes> best;
    std::array<Index, kLanes> where;
    best.fill(lowest);
    where.fill(
        static_cast<Index>(pooling.Position(box.depth.first, box.height.first, box.width.first)));
    pooling.ForEachTap(box, in, [&](int64_t position, const T* values) {
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) {
        const T value = values[i];
        const Index wins = -(Index{value > best[i]} | Index{std::isnan(value)});
        where[i] = (where[i] & ~wins) | (static_cast<Index>(position) & wins);
        best[i] = wins != 0 ? value : best[i];
      }
    });
    std::ranges::copy(best, maxima + out);
    std::ranges::copy(where, indices + out);
  });
}

// The maximum of a window that dilation has left empty.
template <typename T>
T Lowest(const Tensor& self) {
  if constexpr (std::is_integral_v<T>) {
    return self.dtype() == DType::kUInt8 ? 0 : INT64_MIN >> (64 - 8 * self.element_size());
  } else {
    return -std::numeric_limits<T>::infinity();
  }
}

}  // namespace

Tensor AverageOverWindows(const Tensor& self, const Windows& windows,
                          std::optional<int64_t> divisor, MemoryFormat format) {
  const DType type = ComputeType(self.dtype());
  const Pooling pooling(self, windows, type);
  const Tensor means = pooling.NewOutput(type);
  VisitReal(type, [&]<typename T>() { Average(pooling, divisor, means.data<T>()); });
  return pooling.Finish(means, self.dtype(), format);
}

std::array<Tensor, 2> MaxOverWindows(const Tensor& self, const Windows& windows,
                                     MemoryFormat format) {
  DType type = ComputeType(self.dtype());
  // The float32 kernel keeps positions in 32 bits.
  if (type == DType::kFloat32 && self.numel() > INT32_MAX) type = DType::kFloat64;
  const Pooling pooling(self, windows, type);
  const Tensor maxima = pooling.NewOutput(type);
  const Tensor indices = pooling.NewOutput(DType::kInt64);
  VisitReal(type, [&]<typename T>() {
    Max(pooling, Lowest<T>(self), maxima.data<T>(), indices.data<int64_t>());
  });
  return {pooling.Finish(maxima, self.dtype(), format),
          pooling.Finish(indices, DType::kInt64, format)};
}

Tensor MaxOfBytes(const Tensor& self, const Windows& windows, MemoryFormat format) {
  const Pooling pooling(self, windows, DType::kUInt8);
  const Tensor maxima = pooling.NewOutput(DType::kUInt8);
  auto* const to = maxima.data<uint8_t>();
  pooling.ForEachBox<uint8_t>([&]<int64_t kLanes>(const Box& box, const uint8_t* in, int64_t out) {
    std::array<uint8_t, kLanes> best{};
    pooling.ForEachTap(box, in, [&](int64_t /*position*/, const uint8_t* values) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLanes; ++i) best[i] = values[i] > best[i] ? values[i] : best[i];
    });
    std::ranges::copy(best, to + out);
  });
  return pooling.Finish(maxima, DType::kUInt8, format);
}

}  // namespace aoti::shim::cpu
