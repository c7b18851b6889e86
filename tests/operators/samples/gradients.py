"""Backward operators that op_db does not reach, or reaches only at tiny sizes."""

import torch

from tests.operators.samples import FLOATS, make, samples, small

aten = torch.ops.aten


@samples("aten::convolution_backward", dtypes=FLOATS[:2])
def convolutions(dtype: torch.dtype) -> None:
    x = small(dtype, 2, 24, 45, 40)
    for groups, outputs, taps, stride in (
        (1, 32, 3, 1),
        (1, 8, 5, 2),
        (24, 24, 3, 1),
        (24, 48, 3, 2),
        (3, 6, 1, 1),
    ):
        weight = small(dtype, outputs, 24 // groups, taps, taps)
        geometry = ([stride] * 2, [1, taps // 2], [1, 1], False, [0, 0], groups)
        grad = torch.randn_like(aten.convolution(x, weight, None, *geometry))
        aten.convolution_backward(grad, x, weight, [outputs], *geometry, [True] * 3)


@samples("aten::convolution_backward", dtypes=FLOATS[:2])
def depthwise_convolutions(dtype: torch.dtype) -> None:
    for image, taps, stride, padding, dilation in (
        ([23, 18], [3, 3], [2, 2], [1, 1], [1, 1]),
        ([9, 14], [2, 5], [3, 2], [4, 9], [2, 3]),
        ([31], [4], [2], [1], [2]),
        ([5, 6, 7], [2, 3, 2], [2, 1, 2], [0, 1, 1], [1, 1, 1]),
    ):
        x, weight = small(dtype, 3, 75, *image), small(dtype, 75, 1, *taps)
        geometry = (stride, padding, dilation, False, [0] * len(image), 75)
        grad = torch.randn_like(aten.convolution(x, weight, None, *geometry))
        aten.convolution_backward(grad, x, weight, [75], *geometry, [True] * 3)


@samples("aten::_scaled_dot_product_flash_attention_for_cpu_backward", dtypes=FLOATS[:2])
def attention(dtype: torch.dtype) -> None:
    query, grad = small(dtype, 2, 4, 170, 24), small(dtype, 2, 4, 170, 24)
    key, value = small(dtype, 2, 2, 230, 24), small(dtype, 2, 2, 230, 24)
    mask = small(dtype, 2, 1, 170, 230).masked_fill(small(dtype, 230) > 0.5, -torch.inf)
    for causal, attn_mask in ((False, None), (True, None), (False, mask)):
        results = aten._scaled_dot_product_flash_attention_for_cpu(
            query, key, value, 0, causal, attn_mask=attn_mask
        )
        aten._scaled_dot_product_flash_attention_for_cpu_backward(
            grad, query, key, value, *results, 0, causal, attn_mask=attn_mask
        )


@samples("aten::_embedding_bag_dense_backward", dtypes=FLOATS)
def bags(dtype: torch.dtype) -> None:
    weight, indices = make(dtype, 7, 5), torch.tensor([1, 4, 4, 0, 6, 1, 2])
    for mode in range(3):
        out, *records = aten._embedding_bag(
            weight, indices, torch.tensor([0, 3, 3]), False, mode, False, None, False, 6
        )
        aten._embedding_bag_dense_backward(
            torch.randn_like(out), indices, *records, 7, False, mode, None, 6
        )


@samples(
    "aten::_upsample_bicubic2d_aa_backward",
    "aten::_upsample_lanczos2d_aa_backward",
    dtypes=FLOATS[:2],
)
def antialiased(dtype: torch.dtype) -> None:
    for op in (aten._upsample_bicubic2d_aa_backward, aten._upsample_lanczos2d_aa_backward):
        op(make(dtype, 2, 3, 5, 14), [5, 14], [2, 3, 12, 9], False)


_VOLUMES = ("upsample_nearest3d", "_upsample_nearest_exact3d")


@samples(
    *(f"aten::{name}{end}" for name in _VOLUMES for end in ("", "_backward")),
    "aten::replication_pad3d_backward",
    dtypes=FLOATS,
)
def volumes(dtype: torch.dtype) -> None:
    x = make(dtype, 2, 3, 4, 5, 6)
    for name in _VOLUMES:
        getattr(aten, name).default(x, [7, 5, 4])
        getattr(aten, f"{name}_backward").default(x, [4, 5, 6], [2, 3, 7, 2, 4])
    aten.replication_pad3d_backward(x, make(dtype, 2, 3, 3, 2, 3), [1, 2, 0, 3, 2, -1])
