#include "aoti_shim/cpu/conv/packed.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/staging.h"
#include "aoti_shim/cpu/conv/tap_plan.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/cpu/packed/plain_product.h"

namespace aoti::shim::cpu {
namespace {

// A weight as [groups, outputs, taps..., inputs], where those are of one group.
Tensor AsFilters(const Tensor& weight, int64_t groups, bool transposed) {
  Dims sizes = weight.sizes();
  Dims strides = weight.strides();
  sizes[0] /= groups;
  sizes.insert(0, groups);
  strides.insert(0, sizes[1] * strides[0]);
  const Tensor grouped = weight.AsStrided(sizes, strides, weight.offset());
  return MoveDim(grouped, transposed ? 1 : 2, -1);
}

bool IsDepthwise(const Tensor& filters) {
  return SpreadsGroupsOverLanes(filters.size(0), filters.size(-1), filters.size(1));
}

PanelLayout LayoutOf(const Tensor& filters) {
  const bool integer = filters.dtype() == DType::kInt8;
  const int64_t groups = filters.size(0);
  const int64_t outputs = filters.size(1);
  const int64_t taps = filters.numel() / (groups * outputs * filters.size(-1));
  if (IsDepthwise(filters)) {
    return {integer ? WordFormat::kInt32 : WordFormat::kFloat32, groups * outputs, filters.size(-1),
            taps};
  }
  const WordFormat floats =
      filters.dtype() == DType::kBFloat16 ? WordFormat::kBFloat16 : WordFormat::kFloat32;
  return {integer ? WordFormat::kInt8 : floats, outputs, filters.size(-1), taps, groups};
}

// Packs filters of the layout's elements.
void PackFilters(const PanelLayout& layout, const Tensor& filters, int64_t panel, PanelRows to) {
  const PackingKernels& kernels = PackingKernels::Best();
  const IndexRange outputs = layout.OutputsOf(panel);
  const int64_t bytes = filters.element_size();
  const int64_t first = outputs.begin / layout.group_outputs * filters.stride(0) +
                        outputs.begin % layout.group_outputs * filters.stride(1);
  for (int64_t tap = 0; tap < layout.taps; ++tap) {
    int64_t offset = first;
    for (int64_t axis = filters.rank() - 2, rest = tap; axis >= 2; rest /= filters.size(axis--)) {
      offset += rest % filters.size(axis) * filters.stride(axis);
    }
    kernels.pack({filters.data<std::byte>() + offset * bytes, bytes, outputs.size(),
                  filters.stride(1) * bytes, layout.tap_depth, filters.stride(-1) * bytes},
                 to.From(tap * layout.tap_steps()));
  }
  AddTapSums(layout, to);
}

// Calls `use` with a packer of the filters.
void WithPacker(const PanelLayout& layout, const Tensor& filters,
                FunctionRef<void(PanelPacker)> use) {
  const bool widens = layout.per_word() == 1;
  const DType wide = layout.format == WordFormat::kInt32 ? DType::kInt32 : DType::kFloat32;
  const Tensor elements = widens ? Cast(filters, wide) : filters;
  if (IsDepthwise(filters)) {
    const Tensor matrix = Reshape(elements, {layout.group_outputs, -1});
    return use([&](int64_t panel, PanelRows to) { PackPanel(layout, matrix, panel, to); });
  }
  use([&](int64_t panel, PanelRows to) { PackFilters(layout, elements, panel, to); });
}

void RebuildFilters(const PackedWeight& packed, IntSpan options, const Tensor& to) {
  const Tensor filters = AsFilters(to, options[0], options[1] != 0);
  Dims sizes = filters.sizes();
  sizes.back() = -1;
  const Tensor padded = View(UnpackMatrix(packed, /*as_levels=*/false), sizes);
  Copy(filters, Narrow(padded, -1, 0, filters.size(-1)));
}

void WithFilterPanels(const Tensor& weight, const ConvShape& shape,
                      FunctionRef<void(const Panels&)> use) {
  const auto filters_of = [&](const Tensor& tensor) {
    return AsFilters(tensor, shape.groups, shape.transposed);
  };
  if (!weight.is_constant()) {
    const Tensor filters = filters_of(weight);
    const PanelLayout layout = LayoutOf(filters);
    return WithPacker(layout, filters,
                      [&](PanelPacker packer) { use({layout, nullptr, &packer}); });
  }
  const auto make = [&](const Tensor& readable, const WeightHome* home) {
    const Tensor filters = filters_of(readable);
    const PanelLayout layout = LayoutOf(filters);
    std::optional<PackedWeight> packed;
    WithPacker(layout, filters, [&](PanelPacker packer) { packed.emplace(layout, packer, home); });
    return *packed;
  };
  use(KeepPacked(weight, {shape.groups, int64_t{shape.transposed}}, make, RebuildFilters).panels());
}

const TileKernel& DepthwiseKernelFor(DType input) {
  const TileKernels& tiles = TileKernels::Best();
  if (IsInteger(input)) return tiles.depthwise_uint8;
  return input == DType::kBFloat16 ? tiles.depthwise_bfloat16 : tiles.depthwise_float32;
}

// [pixels, channels], in which each channel is repeated.
Tensor RepeatChannels(const Tensor& matrix, int64_t times) {
  if (times == 1) return matrix;
  const Tensor copy = Tensor::Empty(matrix.dtype(), {matrix.size(0), matrix.size(1), times});
  for (int64_t i = 0; i < times; ++i) Copy(Select(copy, 2, i), matrix);
  return Flatten(copy, 1, 2);
}

// So few outputs would leave most lanes empty. Each input pixel is multiplied by all taps at once
// instead, and a depthwise pass with weights of 1 adds up what each output pixel gets.
void ConvolveFewOutputs(const Tensor& pixels, const Tensor& weight,
                        const std::array<ConvAxis, 3>& axes, int64_t rows,
                        const Finishing& finishing, Split split) {
  const Tensor filters = Squeeze(AsFilters(weight, 1, /*transposed=*/true), 0);
  const int64_t outputs = filters.size(0);
  const Tensor by_taps = Reshape(MoveDim(filters, 0, -2), {-1, pixels.size(1)});
  const int64_t cols = by_taps.size(0);
  const PanelLayout layout = {WordFormat::kFloat32, outputs, 1, cols / outputs};
  // The pass reads whole vectors, the last of them past the end.
  const Tensor products =
      Tensor::Empty(DType::kFloat32, {pixels.size(0) * cols + layout.tiles->lanes});
  Zero(Narrow(products, 0, pixels.size(0) * cols, layout.tiles->lanes));
  const Rows matrix = {products.data(), DType::kFloat32, cols};
  PlainLinear(pixels, 0,
              weight.dtype() == DType::kBFloat16 ? by_taps : Cast(by_taps, DType::kFloat32),
              {.out = matrix});

  const StagedInput staged(matrix, pixels.size(0), cols, cols, InputForm::kFloat32, 0);
  const TapPlan plan(axes, /*transposed=*/true, staged.row_bytes());
  const int64_t tap_bytes = outputs * int64_t{sizeof(float)};
  TapSteps steps = plan.steps();
  for (size_t axis = 0; axis < axes.size(); ++axis)
    steps.input_bytes[axis] += steps.taps[axis] * tap_bytes;
  const auto list = [&](IndexRange block, TileRow* row, RowClass* classes) {
    const int64_t count = plan.Plan(block, row, classes);
    for (const RowClass& each : std::span(classes, count)) {
      for (int64_t i = 0; i < each.rows; ++i) (row++)->input += each.first_tap * tap_bytes;
    }
    return count;
  };
  const auto ones = [&](int64_t /*panel*/, PanelRows to) {
    std::fill_n(to.words, layout.taps * to.width, std::bit_cast<uint32_t>(1.0F));
  };
  MultiplyPlain(
      {layout.tiles->depthwise_float32, staged, true, rows, plan.block_rows(), steps, split}, list,
      PackedWeight(layout, ones, nullptr).panels(), finishing);
}

}  // namespace

bool SpreadsGroupsOverLanes(int64_t groups, int64_t group_inputs, int64_t group_outputs) {
  const int64_t lanes = TileKernels::Best().lanes;
  const bool divides_lanes = group_inputs < lanes && lanes % group_inputs == 0;
  return groups > 1 && (group_inputs == 1 || (group_inputs == group_outputs && divides_lanes));
}

void ConvolvePacked(const Tensor& input, int32_t zero_point, const Tensor& weight,
                    const ConvShape& shape, const Finishing& finishing, Split split) {
  const int64_t channels = input.size(1);
  const int64_t pixels = input.numel() / channels;
  const int64_t rows = Product(shape.output_sizes) / shape.output_sizes[1];
  const bool depthwise = SpreadsGroupsOverLanes(shape.groups, channels / shape.groups,
                                                shape.output_sizes[1] / shape.groups);
  std::array<ConvAxis, 3> axes = AxesOf(input, weight, shape);
  const bool pointwise = std::ranges::all_of(axes, [](const ConvAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.padding == 0 && axis.output == axis.input;
  });
  if (pointwise) axes = {{{}, {}, {.input = pixels, .output = pixels}}};

  // The last condition keeps the products within a few times the input's size.
  constexpr int64_t kFewOutputs = 4;
  if (shape.transposed && shape.groups == 1 && shape.output_sizes[1] <= kFewOutputs &&
      weight.numel() <= channels * channels * kFewOutputs) {
    return ConvolveFewOutputs(input.AsStrided({pixels, channels}, {channels, 1}, input.offset()),
                              KeptReadable(weight), axes, rows, finishing, split);
  }

  WithFilterPanels(weight, shape, [&](const Panels& panels) {
    const PanelLayout& layout = panels.layout;
    const TileKernel& kernel =
        depthwise ? DepthwiseKernelFor(input.dtype()) : PlainKernelFor(layout);
    // A row for each group of each pixel.
    const int64_t cols = channels / layout.groups;
    Tensor matrix = input.AsStrided({pixels * layout.groups, cols}, {cols, 1}, input.offset());
    if (depthwise) matrix = RepeatChannels(matrix, layout.group_outputs / channels);
    const StagedInput staged(
        RowsOf(matrix), matrix.size(0), matrix.size(1),
        depthwise ? layout.Padded(matrix.size(1)) : layout.tap_steps() * layout.per_word(),
        kernel.form, zero_point);
    const TapPlan plan(axes, shape.transposed, layout.groups * staged.row_bytes());
    MultiplyPlain(
        {kernel, staged, depthwise, rows, plan.block_rows(), plan.steps(), split},
        [&](IndexRange block, TileRow* list, RowClass* classes) {
          return plan.Plan(block, list, classes);
        },
        panels, finishing);
  });
}

}  // namespace aoti::shim::cpu
