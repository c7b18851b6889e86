"""Fills, views, factories and products."""

import torch

from tests.operators.samples import ALL, COMPLEX, FLOATS, INTEGERS, make, samples

aten = torch.ops.aten


@samples("aten::fill_.Scalar", "aten::zero_", "aten::copy_", dtypes=ALL)
def writes(dtype: torch.dtype) -> None:
    for sizes in ((), (0, 2), (3, 4)):
        aten.fill_.Scalar(make(dtype, *sizes), 3)
        aten.zero_(make(dtype, *sizes))
        aten.copy_(make(dtype, *sizes), make(torch.float32, *sizes[1:], low=0))
    aten.copy_(make(dtype, 3), make(dtype, 2))


@samples("aten::view.dtype", dtypes=ALL)
def reinterpretations(dtype: torch.dtype) -> None:
    for target in (torch.uint8, torch.int32, torch.int64):
        for sizes in ((), (3, 8), (2, 3)):
            aten.view.dtype(make(dtype, *sizes), target)


@samples("aten::is_pinned", "aten::to.dtype_layout", dtypes=ALL)
def placement(dtype: torch.dtype) -> None:
    tensor = make(dtype, 2, 3, 4, 5, low=0)
    aten.is_pinned(tensor)
    for target in (None, torch.float64, torch.int32):
        aten.to.dtype_layout(tensor, dtype=target)
        aten.to.dtype_layout(tensor, dtype=target, memory_format=torch.channels_last)


@samples("aten::subtract.Tensor", dtypes=(*FLOATS, *COMPLEX, torch.int64))
def differences(dtype: torch.dtype) -> None:
    aten.subtract.Tensor(make(dtype, 3, 4), make(dtype, 4))
    aten.subtract.Tensor(make(dtype, 3, 1), make(dtype, 2, 1, 4), alpha=2)
    aten.subtract.Tensor(make(dtype, 3), make(dtype, 4))


@samples("aten::mm", "aten::addmm", "aten::bmm", dtypes=FLOATS)
def large_products(dtype: torch.dtype) -> None:
    for rows, inner, columns in ((1, 300, 130), (67, 129, 95)):
        left, right = make(dtype, rows, inner), make(dtype, inner, columns)
        aten.mm(left, right)
        aten.addmm(make(dtype, columns), left, right)
        aten.bmm(make(dtype, 2, rows, inner), make(dtype, 2, inner, columns))


@samples("aten::_scaled_dot_product_flash_attention_for_cpu", dtypes=FLOATS)
def attention_with_interleaved_heads(dtype: torch.dtype) -> None:
    query, key, value = (make(dtype, 2, n, 3, 16).transpose(1, 2) / 4 for n in (37, 70, 70))
    attend = aten._scaled_dot_product_flash_attention_for_cpu
    attend(query, key, value)
    attend(query, key, value, is_causal=True, scale=0.3)
    attend(query, key, value, attn_mask=make(dtype, 2, 1, 37, 70))


@samples("aten::pow.Scalar", "aten::searchsorted.Scalar", dtypes=(*FLOATS, *INTEGERS))
def scalar_operands(dtype: torch.dtype) -> None:
    for value in (0.5, 1, 2):
        aten.pow.Scalar(value, make(dtype, 3, 4, low=0))
        for side in ("left", "right"):
            aten.searchsorted.Scalar(make(dtype, 9).sort().values, value, side=side)


@samples("aten::_efficientzerotensor", dtypes=ALL)
def zeros(dtype: torch.dtype) -> None:
    for sizes in ((), (0,), (2, 3)):
        aten._efficientzerotensor.default(sizes, dtype=dtype)


@samples("aten::_foreach_copy_", dtypes=ALL)
def copies_of_lists(dtype: torch.dtype) -> None:
    targets = [make(dtype, 2, 3), make(dtype), make(dtype, 0)]
    aten._foreach_copy_(targets, [make(dtype, *each.shape) for each in targets])
    aten._foreach_copy_(targets[:1], [make(torch.int8, 3, low=0)])
    aten._foreach_copy_(targets, targets[:1])


@samples("aten::set_.source_Tensor", dtypes=ALL, any_layout=False)
def rebinding(dtype: torch.dtype) -> None:
    aten.set_.source_Tensor(make(dtype, 1), make(dtype, 2, 3).T)
