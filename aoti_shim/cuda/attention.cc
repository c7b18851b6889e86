#include "aoti_shim/cuda/attention.h"

#include <algorithm>
#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

using cpu::Require;

// The kernel adds lengths in 32 bits.
constexpr int64_t kMaxSize = int64_t{1} << 29;

// Query i sees key j if j - i is between these, inclusive.
struct Band {
  int64_t lowest = -kMaxSize;
  int64_t highest = kMaxSize;
};

// Checked arguments, as [batch, heads, length, features].
class Call {
 public:
  Call(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& bias,
       double dropout)
      : query_(query), key_(key), value_(value), bias_(bias) {
    const auto require = [&](bool condition, const char* expected) {
      Require(condition, "expected ", expected, ", got query ", query, ", key ", key, " and value ",
              value);
    };
    require(query.rank() == 4 && key.rank() == 4 && value.rank() == 4, "tensors of rank 4");
    require(key.dtype() == query.dtype() && value.dtype() == query.dtype(), "one dtype");
    cpu::CheckDType(query.dtype(), {DType::kFloat16, DType::kBFloat16, DType::kFloat32});
    require(key.size(0) == query.size(0) && value.size(0) == query.size(0), "one batch size");
    require(key.size(3) == query.size(3), "as many features in the key as in the query");
    require(value.size(1) == key.size(1) && value.size(2) == key.size(2), "a value for each key");
    require(key.size(1) == 0 ? query.size(1) == 0 : query.size(1) % key.size(1) == 0,
            "a number of key heads that divides the number of query heads");
    require(std::max(std::ranges::max(query.sizes()), std::ranges::max(value.sizes())) < kMaxSize,
            "sizes below 2^29");
    Require(!bias.defined() || IsFloating(bias.dtype()), "expected a bias of floats, got ", bias);
    if (dropout != 0) {
      Fail(ErrorCode::kUnsupported, "expected no dropout, got a probability of ", dropout,
           "; export the model in eval mode");
    }
  }

  DType dtype() const { return query_.dtype(); }
  int64_t queries() const { return query_.size(2); }
  // Where the diagonal that ends at the last key starts.
  int64_t last_diagonal() const { return key_.size(2) - queries(); }
  Dims output_sizes() const { return {query_.size(0), query_.size(1), queries(), value_.size(3)}; }

  Tensor NewTensor(DType dtype, IntSpan sizes) const {
    return Tensor::Empty(dtype, sizes, MemoryFormat::kContiguous, query_.device());
  }
  Tensor NewLogsumexp(int64_t length) const {
    return NewTensor(DType::kFloat32, {query_.size(0), query_.size(1), length});
  }
  // With its axes in the query's order.
  Tensor NewOutputLikeQuery() const {
    if (value_.size(3) == query_.size(3)) return EmptyLike(query_, query_.dtype());
    return Tensor::EmptyStrided(query_.dtype(), output_sizes(),
                                DenseStridesLike(output_sizes(), query_.strides()),
                                query_.device());
  }

  // `logsumexp` is left alone if it is undefined or empty.
  void Run(Band band, std::optional<double> scale, const Tensor& output,
           const Tensor& logsumexp) const {
    const DeviceGuard guard(CommonDevice({&query_, &key_, &value_, &bias_}));
    if (query_.size(0) == 0 || query_.size(1) == 0 || queries() == 0) return;
    const Tensor query = WithWholeRows(query_);
    const Tensor key = WithWholeRows(key_);
    const Tensor value = WithWholeRows(value_);
    const Tensor bias = bias_.defined()
                            ? Expand(Cast(bias_, query.dtype()),
                                     {query.size(0), query.size(1), queries(), key.size(2)})
                            : bias_;
    // The kernel writes each feature of the value's, padding and all.
    const Tensor padded_output =
        value.size(3) == output.size(3)
            ? output
            : NewTensor(output.dtype(), {query.size(0), query.size(1), queries(), value.size(3)});
    const auto narrow = [](int64_t size) {
      return static_cast<int32_t>(std::clamp(size, -kMaxSize, kMaxSize));
    };
    guard.library().Attend(
        {.dtype = query.dtype(),
         .batch = narrow(query.size(0)),
         .heads = narrow(query.size(1)),
         .heads_per_key = narrow(query.size(1) / key.size(1)),
         .queries = narrow(queries()),
         .keys = narrow(key.size(2)),
         .features = narrow(query.size(3)),
         .value_features = narrow(value.size(3)),
         .lowest = narrow(band.lowest),
         .highest = narrow(band.highest),
         .scale = static_cast<float>(scale.value_or(
             1 / std::sqrt(static_cast<double>(std::max<int64_t>(query_.size(3), 1))))),
         .query = HeadsOf(query),
         .key = HeadsOf(key),
         .value = HeadsOf(value),
         .bias = HeadsOf(bias),
         .output = HeadsOf(padded_output),
         .logsumexp = HeadsOf(logsumexp)});
    if (value.size(3) != output.size(3)) Copy(output, Narrow(padded_output, 3, 0, output.size(3)));
  }

 private:
  // A copy, with zeros after each row if need be, unless its rows are as the kernel wants them.
  Tensor WithWholeRows(const Tensor& tensor) const {
    const int64_t chunk = kAttentionRowBytes / tensor.element_size();
    Dims sizes = tensor.sizes();
    sizes[3] = std::max<int64_t>(CeilDiv(sizes[3], chunk), 1) * chunk;
    bool fits = sizes[3] == tensor.size(3) && tensor.stride(3) == 1 &&
                reinterpret_cast<uintptr_t>(tensor.data()) % kAttentionRowBytes == 0;
    for (int64_t axis = 0; axis < 3; ++axis) {
      fits = fits && (tensor.size(axis) == 1 || tensor.stride(axis) % chunk == 0);
    }
    if (fits) return tensor;
    Tensor copy = NewTensor(tensor.dtype(), sizes);
    if (sizes[3] != tensor.size(3)) Zero(copy);
    Copy(Narrow(copy, 3, 0, tensor.size(3)), tensor);
    return copy;
  }

  static Heads HeadsOf(const Tensor& tensor) {
    if (!tensor.defined() || tensor.numel() == 0) return {};
    Heads heads = {tensor.data()};
    std::ranges::copy(tensor.strides(), heads.strides.begin());
    return heads;
  }

  Tensor query_;
  Tensor key_;
  Tensor value_;
  Tensor bias_;
};

// Between [batch, length, heads, features] and [batch, heads, length, features].
Tensor SwapHeads(const Tensor& tensor) {
  return tensor.rank() == 4 ? Transpose(tensor, 1, 2) : tensor;
}

std::array<Tensor, 5> Flash(const Call& call, Band band, std::optional<double> scale) {
  const Tensor output = call.NewOutputLikeQuery();
  const Tensor logsumexp = call.NewLogsumexp(call.queries());
  call.Run(band, scale, output, logsumexp);
  return {output, logsumexp, call.NewTensor(DType::kUInt64, {2}),
          call.NewTensor(DType::kUInt64, {}), call.NewTensor(output.dtype(), {0})};
}

std::array<Tensor, 4> Efficient(const Call& call, Band band, bool with_logsumexp,
                                std::optional<double> scale) {
  const Dims sizes = call.output_sizes();
  const Tensor output =
      SwapHeads(call.NewTensor(call.dtype(), {sizes[0], sizes[2], sizes[1], sizes[3]}));
  const Tensor logsumexp = call.NewLogsumexp(with_logsumexp ? CeilDiv(call.queries(), 32) * 32 : 0);
  // PyTorch pads it so.
  if (logsumexp.size(2) > call.queries()) Fill(logsumexp, INFINITY);
  call.Run(band, scale, output, logsumexp);
  return {output, logsumexp, ScalarTensor<int64_t>(0), ScalarTensor<int64_t>(0)};
}

Band FromFirstKey(bool causal) { return causal ? Band{.highest = 0} : Band(); }

}  // namespace

std::array<Tensor, 5> FlashAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     double dropout, bool causal, std::optional<double> scale) {
  const Call call(query, key, value, {}, dropout);
  return Flash(call, causal ? Band{.highest = call.last_diagonal()} : Band(), scale);
}

std::array<Tensor, 4> EfficientAttention(const Tensor& query, const Tensor& key,
                                         const Tensor& value, const Tensor& bias,
                                         bool with_logsumexp, double dropout, bool causal,
                                         std::optional<double> scale) {
  return Efficient(Call(query, key, value, bias, dropout), FromFirstKey(causal), with_logsumexp,
                   scale);
}

std::array<Tensor, 4> CudnnAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const Tensor& bias, bool with_logsumexp, double dropout,
                                     bool causal, std::optional<double> scale) {
  const Call call(query, key, value, bias, dropout);
  const Tensor output = call.NewOutputLikeQuery();
  // Compiled code expects this shape whether or not it asks for the values.
  const Tensor logsumexp = Unsqueeze(call.NewLogsumexp(call.queries()), 3);
  call.Run(FromFirstKey(causal), scale, output, with_logsumexp ? logsumexp : Tensor());
  return {output, logsumexp, call.NewTensor(DType::kInt64, {}), call.NewTensor(DType::kInt64, {})};
}

std::array<Tensor, 5> FlashAttentionForward(const Tensor& query, const Tensor& key,
                                            const Tensor& value, double dropout, bool causal,
                                            std::optional<double> scale,
                                            std::optional<int64_t> window_left,
                                            std::optional<int64_t> window_right) {
  const Call call(SwapHeads(query), SwapHeads(key), SwapHeads(value), {}, dropout);
  const int64_t left = std::min(window_left.value_or(-1), 2 * kMaxSize);
  const int64_t right = causal ? 0 : std::min(window_right.value_or(-1), 2 * kMaxSize);
  Band band;
  if (left >= 0) band.lowest = call.last_diagonal() - left;
  if (right >= 0) band.highest = call.last_diagonal() + right;
  std::array<Tensor, 5> results = Flash(call, band, scale);
  results[0] = SwapHeads(results[0]);
  return results;
}

std::array<Tensor, 4> EfficientAttentionForward(const Tensor& query, const Tensor& key,
                                                const Tensor& value, const Tensor& bias,
                                                double dropout, int64_t mask_type,
                                                bool with_logsumexp, std::optional<double> scale,
                                                std::optional<int64_t> window) {
  Require(mask_type >= 0 && mask_type <= 2, "expected a mask type of 0, 1 or 2, got ", mask_type);
  const int64_t width = std::min(window.value_or(0), 2 * kMaxSize);
  Require(width <= 0 || mask_type != 0, "a window needs a causal mask");
  const Call call(SwapHeads(query), SwapHeads(key), SwapHeads(value), bias, dropout);
  Band band;
  if (mask_type != 0) band.highest = mask_type == 1 ? 0 : call.last_diagonal();
  if (width > 0) band.lowest = band.highest - width + 1;
  std::array<Tensor, 4> results = Efficient(call, band, with_logsumexp, scale);
  results[0] = SwapHeads(results[0]);
  return results;
}

}  // namespace aoti::shim::cuda
