// Loops over host tensors of equal sizes and any strides. Expand() operands
// first to broadcast them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/threads/parallel.h"
#include "base/function_ref.h"

namespace aoti::shim {

// `count` evenly spaced elements of each operand.
struct Row {
  static constexpr size_t kMaxOperands = 6;

  template <typename T>
  T& At(size_t operand, int64_t index) const {
    return *reinterpret_cast<T*>(data[operand] + index * step[operand]);
  }

  std::array<std::byte*, kMaxOperands> data;
  std::array<int64_t, kMaxOperands> step;  // In bytes.
  int64_t count;
};

// As a grain: stay on the calling thread, and visit elements in row-major order.
inline constexpr int64_t kInOrder = INT64_MAX;
// As a grain: stay on the calling thread, in any order.
inline constexpr int64_t kOnThisThread = kInOrder - 1;

// Covers every element once, in rows as long as the strides allow. It follows
// the first operand's memory, on several threads if each gets `grain` elements.
void ForEachRow(Span<const Tensor*> operands, int64_t grain, FunctionRef<void(const Row&)> body);

// Calls `body` with a reference to each operand's element:
//
//   ForEachElement<float, int64_t>({&out, &in}, [](float& y, int64_t x) { y = x; });
template <typename... Elements, typename Body>
void ForEachElement(std::initializer_list<const Tensor*> operands, const Body& body,
                    int64_t grain = kElementGrain) {
  ForEachRow(operands, grain, [&](const Row& shared_row) {
    const Row row = shared_row;  // A copy that stores through the elements cannot alias.
    [&]<size_t... kOperand>(std::index_sequence<kOperand...>) {
      for (int64_t i = 0; i < row.count; ++i) body(row.At<Elements>(kOperand, i)...);
    }(std::index_sequence_for<Elements...>());
  });
}

// The elements along one dimension, with every other index fixed.
template <typename T>
struct Lane {
  T& operator[](int64_t index) const { return first[index * stride]; }

  T* first;
  int64_t stride;
  int64_t size;
};

// A tensor seen as lanes along `axis`. A scalar is one lane.
struct Lanes {
  Lanes(const Tensor& tensor, int64_t axis);

  template <typename T>
  Lane<T> At(const Row& row, size_t operand, int64_t index) const {
    return {&row.At<T>(operand, index), stride, size};
  }

  Tensor starts;  // The first element of each lane.
  int64_t stride = 1;
  int64_t size = 1;
};

// Calls `body` with one Lane of each operand, for every lane along `axis`, which
// is in [0, rank). Operands may differ in size along `axis` alone.
template <typename... Elements, typename Body>
void ForEachLane(int64_t axis, const std::array<const Tensor*, sizeof...(Elements)>& operands,
                 const Body& body) {
  [&]<size_t... kOperand>(std::index_sequence<kOperand...>) {
    const std::array<Lanes, sizeof...(Elements)> lanes = {Lanes(*operands[kOperand], axis)...};
    const int64_t grain = CeilDiv(kElementGrain, (lanes[kOperand].size + ... + 1));
    ForEachRow({&lanes[kOperand].starts...}, grain, [&](const Row& row) {
      for (int64_t i = 0; i < row.count; ++i) {
        body(lanes[kOperand].template At<Elements>(row, kOperand, i)...);
      }
    });
  }(std::index_sequence_for<Elements...>());
}

}  // namespace aoti::shim
