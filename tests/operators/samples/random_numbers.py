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


@samples("aten::multinomial", dtypes=(torch.float32, torch.float64))
def categories(dtype: torch.dtype) -> None:
    for sizes in ((7,), (3, 50), (0, 5), (2, 1000)):
        weights = make(dtype, *sizes, low=0, high=3)
        weights[..., 1] = 0
        for count in (1, 4):
            aten.multinomial.default(weights, count)
            aten.multinomial.default(weights, count, True)
    aten.multinomial.default(make(dtype, 3, low=0, high=1), 20, True)
    for wrong in ([0.0, 0.0], [1.0, -1.0], [1.0, float("nan")], [1.0, float("inf")]):
        aten.multinomial.default(torch.tensor(wrong, dtype=dtype), 1)
    aten.multinomial.default(torch.ones(3, dtype=dtype), 4)
    aten.multinomial.default(torch.ones(3, dtype=dtype), 0)
    aten.multinomial.default(torch.ones(2, 2, 2, dtype=dtype), 1)
