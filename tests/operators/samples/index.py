"""Indexing and embedding bags: mixed indices, sizes that are threaded, and bad indices."""

import itertools

import torch

from tests.operators.samples import FLOATS, make, samples

aten = torch.ops.aten
_SOME = (torch.float32, torch.bfloat16, torch.int32, torch.complex128, torch.bool)


def _index(high: int, *sizes: int, low: int = 0) -> torch.Tensor:
    return make(torch.int64, *sizes, low=low, high=high)


@samples("aten::index.Tensor", "aten::_unsafe_index.Tensor", dtypes=_SOME)
def mixed_indices(dtype: torch.dtype) -> None:
    rows, columns = _index(4, 3, 1, low=-4), _index(4, 2)
    for layout in (torch.contiguous_format, torch.channels_last):
        x = make(dtype, 4, 5, 6, 7).contiguous(memory_format=layout)
        for indices in (
            [None, None, rows, columns],
            [rows, None, columns],
            [None, _index(5, 2, 3).t()],
            [None, columns.int(), None, torch.tensor(-1)],
            [_index(4, 0)],
            [torch.tensor([4])],
            [torch.tensor([-5])],
            [_index(4, 2), _index(4, 3)],
            [columns] * 5,
        ):
            aten.index.Tensor(x, indices)
            aten._unsafe_index.Tensor(x, indices)
        aten.index.Tensor(x, [None, make(torch.bool, 5, 6)])
        aten.index.Tensor(x, [make(torch.bool, 4), None, torch.tensor([1])])
        aten.index.Tensor(x, [make(torch.bool, 5)])


@samples("aten::index_put", "aten::index_put_", "aten::_unsafe_index_put", dtypes=_SOME)
def puts(dtype: torch.dtype) -> None:
    ops = (aten.index_put.default, aten.index_put_.default, aten._unsafe_index_put.default)
    for op, accumulate in itertools.product(ops, (False, True)):
        positions = torch.tensor([5, -1, 0])
        for indices, sizes in (
            ([None, None, positions], (2, 3, 3, 4)),
            ([torch.tensor([0, 1, 1]), None, positions], (3, 1, 4)),
            ([make(torch.bool, 2, 3)], (4,)),
            ([None, None, positions], (2, 4)),
            ([torch.tensor([2])], ()),
        ):
            op(make(dtype, 2, 3, 8, 4), indices, make(dtype, *sizes), accumulate)


@samples("aten::scatter_reduce.two", "aten::scatter.src", dtypes=(torch.float32, torch.int32))
def repeated_targets(dtype: torch.dtype) -> None:
    x, source = make(dtype, 50, 256), make(dtype, 400, 256)
    for index in (_index(50, 400, 256), _index(50, 400, 1).expand(400, 256)):
        aten.scatter.src(x, 0, index, source)
        for reduce, include_self in itertools.product(("sum", "mean", "amax"), (False, True)):
            aten.scatter_reduce.two(x, 0, index, source, reduce, include_self=include_self)
    for bad in (50, -1):
        aten.scatter.src(x, 0, torch.tensor([[bad]]), source)


@samples("aten::scatter_reduce.two", dtypes=FLOATS)
def nans(dtype: torch.dtype) -> None:
    source = torch.tensor([torch.nan, 1, 1, torch.nan, -torch.inf], dtype=dtype)
    index = torch.tensor([0, 0, 1, 1, 2])
    for reduce in ("amax", "amin"):
        aten.scatter_reduce.two(make(dtype, 4), 0, index, source, reduce, include_self=False)


@samples("aten::_embedding_bag", "aten::_embedding_bag_forward_only", dtypes=FLOATS)
def bags(dtype: torch.dtype) -> None:
    weight, indices = make(dtype, 20, 37, low=-1, high=1), _index(20, 30)
    offsets = torch.tensor([0, 0, 11, 12, 30])
    for op in (aten._embedding_bag.default, aten._embedding_bag_forward_only.default):
        for mode, last, padding in itertools.product(range(3), (False, True), (-1, 3)):
            op(weight, indices, offsets, False, mode, False, None, last, padding)
        op(weight, indices.int(), offsets.int(), False, 0, False, make(dtype, 30, low=0, high=1))
        for view, mode in itertools.product((weight[:, :9], weight[:, ::2]), range(3)):
            op(view, indices, offsets, False, mode)
        op(make(dtype, 20, 512, low=-1, high=1), _index(20, 400), torch.arange(0, 400, 5))
        op(weight, torch.tensor([20]), torch.tensor([0]))
        op(weight, indices, torch.tensor([1]))
        op(weight, indices, torch.tensor([0, 31]))


@samples("aten::embedding_renorm", "aten::embedding_renorm_", dtypes=FLOATS[:2])
def renorms(dtype: torch.dtype) -> None:
    ops = (aten.embedding_renorm.default, aten.embedding_renorm_.default)
    for op, order in itertools.product(ops, (0.0, 1.0, 2.0, torch.inf)):
        op(make(dtype, 6, 4), _index(6, 2, 4), 3.0, order)


@samples("aten::repeat_interleave.Tensor", dtypes=(torch.int32, torch.int64))
def repeats(dtype: torch.dtype) -> None:
    for counts, size in (([2, 0, 3], 5), ([2, 0, 3], 4), ([2, -1], None), ([], None)):
        aten.repeat_interleave.Tensor(torch.tensor(counts, dtype=dtype), output_size=size)


@samples("aten::resize_", "aten::resize_as_")
def resizes(dtype: torch.dtype) -> None:
    aten.resize_.default(make(dtype, 3), [2, 3, 4, 5], memory_format=torch.channels_last)
    other = make(dtype, 2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    aten.resize_as_.default(make(dtype, 200), other, memory_format=torch.preserve_format)
