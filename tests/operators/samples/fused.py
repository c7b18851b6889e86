"""The operators of frozen models, with packed and with strided weights."""

import itertools

import torch

from tests.operators.samples import make, samples, small

mkldnn = torch.ops.mkldnn

# A processor without 16-bit arithmetic in oneDNN gives PyTorch no answer to compare with.
DTYPES = [
    torch.float32,
    *([torch.bfloat16] if mkldnn._is_mkldnn_bf16_supported() else []),
    *([torch.float16] if mkldnn._is_mkldnn_fp16_supported() else []),
]
ACTIVATIONS = [
    *((name, [], "") for name in ("none", "relu", "sigmoid", "tanh", "swish")),
    *((name, [], "") for name in ("hardswish", "hardsigmoid")),
    ("leaky_relu", [0.2], ""),
    ("hardtanh", [-0.5, 2.0], ""),
    ("gelu", [], "none"),
    ("gelu", [], "tanh"),
]
BINARIES = ("add", "sub", "mul", "div")


def _image(dtype: torch.dtype, *sizes: int, low: float = -1) -> torch.Tensor:
    return make(dtype, *sizes, low=low, high=2).contiguous(memory_format=torch.channels_last)


@samples("mkldnn::_convolution_pointwise", dtypes=DTYPES, any_layout=False)
def convolutions(dtype: torch.dtype) -> None:
    for axes, groups in itertools.product((2, 3), (1, 2, 6)):
        x = small(dtype, 2, 6, *[7] * axes)
        weight, bias = small(dtype, 18, 6 // groups, *[3] * axes), small(dtype, 18)
        window = ([1] * axes, [2] * axes, [1] * axes, groups)
        packed = mkldnn._reorder_convolution_weight(weight, *window, x.shape)
        mkldnn._convolution_pointwise(x, weight, None, *window, "relu", [], "")
        for activation in ACTIVATIONS if axes == 2 else ACTIVATIONS[:1]:
            mkldnn._convolution_pointwise(x, packed, bias, *window, *activation)


@samples(
    "mkldnn::_convolution_pointwise.binary",
    "mkldnn::_convolution_pointwise_.binary",
    dtypes=DTYPES,
    any_layout=False,
)
def binary_convolutions(dtype: torch.dtype) -> None:
    x, bias = _image(dtype, 2, 6, 5, 7), small(dtype, 18)
    # In 16 bits PyTorch fails on a grouped add with relu. It also subtracts before it rounds the
    # convolution, where the runtime rounds first, as an unfused model does.
    wide = dtype == torch.float32
    for groups, unary in itertools.product((1, 2) if wide else (1,), (None, "relu")):
        window = ([1, 1], [1, 1], [1, 1], groups)
        weight = small(dtype, 18, 6 // groups, 3, 3)
        layer = (mkldnn._reorder_convolution_weight(weight, *window, x.shape), bias, *window)
        other = _image(dtype, 2, 18, 5, 7, low=1)
        for binary in BINARIES if wide else ("add", "mul", "div"):
            mkldnn._convolution_pointwise.binary(x, other, *layer, binary, None, unary, [], None)
        mkldnn._convolution_pointwise_.binary(other, x, *layer, "add", 1.0, unary, [], None)


@samples("mkldnn::_convolution_transpose_pointwise", dtypes=DTYPES, any_layout=False)
def transposed_convolutions(dtype: torch.dtype) -> None:
    x, bias = _image(dtype, 2, 6, 5, 4), small(dtype, 12)
    for groups in (1, 2, 6):
        weight = small(dtype, 6, 12 // groups, 3, 2)
        window = ([1, 0], [1, 0], [2, 1], [1, 2], groups)
        packed = mkldnn._reorder_convolution_transpose_weight(weight, *window, x.shape)
        mkldnn._convolution_transpose_pointwise(x, weight, None, *window, "relu", [], "")
        for activation in ACTIVATIONS:
            mkldnn._convolution_transpose_pointwise(x, packed, bias, *window, *activation)


@samples(
    "mkldnn::_linear_pointwise", "mkldnn::_linear_pointwise.binary", dtypes=DTYPES, any_layout=False
)
def linear_layers(dtype: torch.dtype) -> None:
    """PyTorch's answers hold only for contiguous operands, which is all that models pass."""
    x, weight, bias = small(dtype, 2, 5, 33), small(dtype, 70, 33), small(dtype, 70)
    packed = mkldnn._reorder_linear_weight(weight, 10)
    mkldnn._linear_pointwise(x[0], weight, None, "relu", [], "")
    for activation in ACTIVATIONS:
        mkldnn._linear_pointwise(x, packed, bias, *activation)
    for binary in BINARIES:
        other = make(dtype, 2, 5, 70, low=1, high=2)
        mkldnn._linear_pointwise.binary(x, other, packed, bias, binary)


@samples("mkl::_mkl_linear")
def mkl_linear_layers(dtype: torch.dtype) -> None:
    weight, bias = small(dtype, 70, 33), small(dtype, 70)
    packed = torch.ops.mkl._mkl_reorder_linear_weight(weight, 10)
    for rows in (10, 3):
        torch.ops.mkl._mkl_linear(small(dtype, rows, 33), packed, weight, bias, 10)
