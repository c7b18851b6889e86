"""Random operators. Both sides are seeded alike before each call."""

import torch

from tests.operators.samples import FLOATS, INTEGERS, make, samples

aten = torch.ops.aten
# PyTorch draws normals in another way from 16 elements on.
_SIZES = ((), (0,), (3, 4), (5, 7))


@samples(
    "aten::rand.generator",
    "aten::randn.generator",
    "aten::rand_like",
    "aten::rand_like.generator",
    "aten::randn_like.generator",
    "aten::normal_functional",
    "aten::uniform",
    "aten::exponential",
    "aten::native_dropout",
    dtypes=FLOATS,
)
def reals(dtype: torch.dtype) -> None:
    for sizes in _SIZES:
        tensor = make(dtype, *sizes)
        aten.rand.generator(sizes, generator=None, dtype=dtype)
        aten.randn.generator(sizes, generator=None, dtype=dtype)
        aten.rand_like.default(tensor)
        aten.rand_like.generator(tensor, generator=None)
        aten.randn_like.generator(tensor, generator=None)
        aten.normal_functional(tensor, 1.0, 2.0)
        aten.uniform.default(tensor, -1.0, 3.0)
        aten.exponential.default(tensor, 2.0)
        if tensor.numel() > 0:  # Otherwise eager's mask is not bool, as compiled code expects.
            aten.native_dropout(tensor, 0.25, True)
    aten.normal_functional(tensor, 0.0, -1.0)
    aten.uniform.default(tensor, 1.0, 0.0)
    aten.exponential.default(tensor, -1.0)


@samples("aten::randint.generator", "aten::randperm", dtypes=(*INTEGERS, torch.float32))
def integers(dtype: torch.dtype) -> None:
    for sizes in _SIZES:
        aten.randint.generator(100, sizes, generator=None, dtype=dtype)
    for count in (0, 1, 50, -1):
        aten.randperm.default(count, dtype=dtype)


@samples("aten::bernoulli_.Tensor", "aten::bernoulli_.float", dtypes=(*FLOATS, torch.bool))
def coins(dtype: torch.dtype) -> None:
    for sizes in _SIZES:
        aten.bernoulli_.Tensor(make(dtype, *sizes), make(torch.float32, *sizes, low=0, high=1))
        aten.bernoulli_.float(make(dtype, *sizes), 0.3)
    aten.bernoulli_.float(make(dtype, 3), 1.5)
