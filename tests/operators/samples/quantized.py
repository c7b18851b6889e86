"""Quantized products and layers."""

import itertools
from typing import Any

import torch
from torch import Tensor

from tests.operators.samples import make, samples, small

aten: Any = torch.ops.aten
onednn: Any = torch.ops.onednn

ACTIVATIONS = (torch.float32, torch.bfloat16, torch.float16)
BYTES = (torch.uint8, torch.int8)
ROWS = (1, 3, 17)
POST_OPS: tuple[tuple[str, list[float], str], ...] = (
    ("relu", [], ""),
    ("hardtanh", [-1.0, 2.0], ""),
    ("hardswish", [], ""),
    ("swish", [], ""),
    ("gelu", [], "tanh"),
)


@samples("aten::_int_mm", dtypes=BYTES)
def int_mm(dtype: torch.dtype) -> None:
    # No single row: PyTorch returns uninitialised memory for some strides of one.
    for rows, depth in itertools.product((0, 2, 17), (0, 7, 600)):
        aten._int_mm(make(dtype, rows, depth), make(torch.int8, 70, depth).t())
    aten._int_mm(make(dtype, 2, 3), make(torch.int8, 4, 5))


@samples("aten::_weight_int8pack_mm", dtypes=ACTIVATIONS, any_layout=False)
def int8_weights(dtype: torch.dtype) -> None:
    for rows in ROWS:
        weight = make(torch.int8, 70, 576)
        aten._weight_int8pack_mm(small(dtype, rows, 576), weight, small(dtype, 70) / 16)


@samples(
    "aten::_convert_weight_to_int4pack_for_cpu",
    "aten::_weight_int4pack_mm_for_cpu",
    "quantized::int4mm_packed_weight_cpu",
    dtypes=ACTIVATIONS,
    any_layout=False,
)
def int4_weights(dtype: torch.dtype) -> None:
    for rows, outputs, group in ((1, 16, 32), (2, 96, 64), (3, 128, 128), (17, 112, 256)):
        levels = make(torch.int32, outputs, 768, low=0, high=16)
        packed = aten._convert_weight_to_int4pack_for_cpu(levels, 2)
        x, factors = small(dtype, rows, 768), small(dtype, 768 // group, outputs, 2) / 16
        aten._weight_int4pack_mm_for_cpu(x, packed, group, factors)
        torch.ops.quantized.int4mm_packed_weight_cpu(x, packed, torch.tensor(group), factors)


@samples("quantized::max_pool2d", dtypes=(torch.uint8,), any_layout=False)
def max_pool_of_bytes(dtype: torch.dtype) -> None:
    for channels, ceil_mode in itertools.product((3, 35), (False, True)):
        images = make(dtype, 2, channels, 9, 8, low=0, high=256)
        images = images.contiguous(memory_format=torch.channels_last)
        torch.ops.quantized.max_pool2d(images, [3, 3], [2, 2], [1, 1], [1, 1], ceil_mode)
        torch.ops.quantized.max_pool2d(images, [2, 3], [1, 2], [0, 1], [2, 1], ceil_mode)


@samples("aten::_dyn_quant_pack_4bit_weight", "aten::_dyn_quant_matmul_4bit", any_layout=False)
def dynamic_int4(dtype: torch.dtype) -> None:
    for rows, block, bias in itertools.product(ROWS, (32, 96), (None, make(dtype, 10))):
        weight = make(torch.uint8, 10, 48, low=0, high=256)
        scales = small(dtype, 10, 96 // block)
        packed = aten._dyn_quant_pack_4bit_weight(weight, scales, bias, block, 96, 10)
        aten._dyn_quant_matmul_4bit(small(dtype, rows, 96), packed, block, 96, 10)


@samples("aten::_scaled_mm", dtypes=(torch.float8_e4m3fn, torch.float8_e5m2), any_layout=False)
def float8(dtype: torch.dtype) -> None:
    a, b = (make(torch.int8, rows, 32).to(dtype) for rows in (5, 16))
    single = (torch.tensor(0.5), torch.tensor(0.125))
    by_rows = (small(torch.float32, 5, 1) / 8, small(torch.float32, 1, 16) / 8)
    for result in (torch.float32, torch.bfloat16):
        aten._scaled_mm(a, b.t(), *single, make(result, 16), None, result)
        aten._scaled_mm(a, b.t(), *by_rows, None, None, result)
    aten._scaled_mm(a, b.t(), *single, None, torch.tensor(2.0), dtype)


def _operands(x: Tensor, packed: Tensor, scales: Tensor) -> tuple[Tensor, ...]:
    zeros = torch.zeros(len(scales), dtype=torch.int64)
    return x, torch.tensor(0.25), torch.tensor(3), packed, scales, zeros


def _scales(count: int) -> Tensor:
    """Powers of two, with which the order of the arithmetic cannot change a rounded output."""
    return 0.5 ** make(torch.int8, count, low=3, high=6).float()


def _outputs(dtype: torch.dtype) -> list[tuple[Any, ...]]:
    return [(1.0, 0, torch.float32), (1.0, 0, torch.bfloat16), (0.125, 7, dtype)]


@samples(
    "onednn::qlinear_pointwise.tensor",
    "onednn::qlinear_pointwise.binary_tensor",
    dtypes=BYTES,
    any_layout=False,
)
def linear(dtype: torch.dtype) -> None:
    packed = onednn.qlinear_prepack(make(torch.int8, 20, 70), None)
    for sizes, channels, bias in (((1,), 1, None), ((2, 9), 20, make(torch.int8, 20) / 4)):
        operands = _operands(make(dtype, *sizes, 70), packed, _scales(channels))
        for output in _outputs(dtype):
            onednn.qlinear_pointwise.tensor(*operands, bias, *output, "none", [], "")
            other = (make(torch.int8, *sizes, 20).float(), bias, *output, 1.0, 0)
            onednn.qlinear_pointwise.binary_tensor(*operands, *other, "add", 1.0, "relu", [], "")
        for post_op in POST_OPS:
            onednn.qlinear_pointwise.tensor(*operands, bias, 1.0, 0, torch.float32, *post_op)


@samples("onednn::qconv_pointwise.tensor", dtypes=(torch.uint8,), any_layout=False)
def convolution(dtype: torch.dtype) -> None:
    for rank, groups, stride, dilation in ((1, 1, 2, 1), (2, 2, 1, 2), (2, 8, 1, 1), (3, 1, 2, 1)):
        geometry = ([stride] * rank, [1] * rank, [dilation] * rank, groups)
        weight, scales = make(torch.int8, 8, 24 // groups, *[3] * rank), _scales(8)
        packed = onednn.qconv_prepack(weight, scales, 0.25, 3, *geometry, None)
        operands = _operands(make(dtype, 2, 24, *[6] * rank), packed, scales)
        post_op = "relu" if rank < 3 else "none"
        for output in _outputs(dtype):
            bias = make(torch.int8, 8) / 4
            onednn.qconv_pointwise.tensor(*operands, bias, *geometry, *output, post_op, [], "")
