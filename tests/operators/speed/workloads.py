"""A call of a realistic size for each operator."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import linalg, rand, randint, randn
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode

from tests.operators.calls import Call, leaves
from tests.operators.recorder import bind, name_of, op_db_calls
from tests.operators.samples import hand_written_calls

aten = torch.ops.aten

_ELEMENTS = 1 << 20
_LEAST_ELEMENTS = 10_000  # A smaller call inside a workload is incidental to it.


def _linear_algebra() -> Iterator[Callable[[], Any]]:
    a, b = randn(400, 400), randn(400, 400)
    definite = a @ a.T + 400 * torch.eye(400)
    lower, (lu, pivots), (reflectors, tau) = (
        linalg.cholesky(definite),
        linalg.lu_factor(a),
        a.geqrf(),
    )
    for function in (
        linalg.svd,
        linalg.eig,
        linalg.eigvals,
        linalg.qr,
        linalg.inv,
        linalg.det,
        linalg.slogdet,
        linalg.lu,
        linalg.lu_factor,
        torch.geqrf,
        aten.linalg_polar,
    ):
        yield functools.partial(function, a)
    yield lambda: linalg.pinv(a, atol=torch.tensor(0.0))
    for function in (linalg.eigh, linalg.cholesky, linalg.ldl_factor, aten.linalg_matrix_sqrth):
        yield functools.partial(function, definite)
    yield lambda: linalg.matrix_exp(a / 20)
    yield lambda: (linalg.solve(a, b), linalg.lu_solve(lu, pivots, b), torch.lu_unpack(lu, pivots))
    yield lambda: (linalg.solve_triangular(lower, b, upper=False), b.triangular_solve(lower, False))
    yield lambda: (b.cholesky_solve(lower), lower.cholesky_inverse())
    yield lambda: (linalg.householder_product(reflectors, tau), reflectors.ormqr(tau, b))
    yield lambda: linalg.ldl_solve(*linalg.ldl_factor(definite), b)
    yield lambda: (
        torch.fft.irfft(torch.fft.rfft(randn(256, 4096))),
        torch.fft.fft(randn(256, 4096) * 1j),
    )


def _layers() -> Iterator[Callable[[], Any]]:
    """Each is differentiated too."""
    image = randn(4, 32, 96, 96, requires_grad=True)
    volume = randn(2, 16, 32, 32, 32, requires_grad=True)
    signal = randn(16, 64, 1024, requires_grad=True)
    rows = randn(1024, 1024, requires_grad=True)
    scale, channels = randn(1024, requires_grad=True), rand(32, requires_grad=True)
    yield lambda: F.conv2d(image, randn(32, 32, 3, 3, requires_grad=True), channels, padding=1)
    yield lambda: F.scaled_dot_product_attention(*randn(3, 2, 8, 512, 64, requires_grad=True))
    yield lambda: F.layer_norm(rows, [1024], scale, scale)
    yield lambda: F.group_norm(image, 8, channels, channels)
    statistics = (channels.detach().clone(), channels.detach().clone())
    yield lambda: aten._native_batch_norm_legit(
        image, channels, channels, *statistics, True, 0.1, 1e-5
    )
    yield lambda: aten._native_batch_norm_legit_no_training(
        image, channels, channels, *statistics, 0.1, 1e-5
    )
    yield lambda: aten._fused_rms_norm(rows.detach(), [1024], scale.detach(), 1e-5)
    for axes, x in ((1, signal), (2, image), (3, volume)):
        for name, size in (("avg", 2), ("max", 3), ("adaptive_avg", 7), ("adaptive_max", 7)):
            yield (
                functools.partial(getattr(F, f"{name}_pool{axes}d"), x, size) if axes > 1 else tuple
            )
        for mode in ("reflect", "replicate"):
            yield functools.partial(F.pad, x, [2] * 2 * axes, mode)
        for mode in ("nearest", "nearest-exact", ("linear", "bilinear", "trilinear")[axes - 1]):
            yield functools.partial(F.interpolate, x, scale_factor=1.5, mode=mode)
    yield lambda: (F.fractional_max_pool2d(image, 2, 60), F.fractional_max_pool3d(volume, 2, 20))
    yield lambda: F.max_unpool2d(*F.max_pool2d(image, 2, return_indices=True), 2)
    yield lambda: F.max_unpool3d(*F.max_pool3d(volume, 2, return_indices=True), 2)
    yield lambda: F.interpolate(image, scale_factor=1.5, mode="bicubic")
    for mode in ("bilinear", "bicubic", "lanczos"):
        yield functools.partial(F.interpolate, image, 40, mode=mode, antialias=True)
    yield lambda: aten._upsample_inter_area2d(image.detach(), [40, 40])
    yield lambda: F.grid_sample(image, rand(4, 96, 96, 2, requires_grad=True) * 2 - 1)
    yield lambda: F.grid_sample(volume, rand(2, 24, 24, 24, 3, requires_grad=True) * 2 - 1)
    yield lambda: (F.pad(image, [2] * 4), F.pixel_shuffle(image, 2), F.pixel_unshuffle(image, 2))
    yield lambda: F.fold(randn(4, 32 * 9, 32 * 32), 32, 3, padding=1)
    yield lambda: (torch.cdist(rows[:256, :64], rows[:512, :64], p=1), F.pdist(rows[:512, :64]))
    yield lambda: F.embedding(randint(1024, (4096,)), rows)
    yield lambda: F.embedding_bag(
        randint(1024, (256, 16)),
        rows,
        mode="sum",
        per_sample_weights=rand(256, 16, requires_grad=True),
    )
    yield lambda: torch.segment_reduce(rows, "sum", lengths=torch.full([64], 16))
    yield lambda: rows.masked_scatter(rows > 0, rows)
    yield lambda: (
        F.multi_margin_loss(rows, randint(1024, (1024,))),
        F.soft_margin_loss(rows, rows.detach().sign()),
    )
    yield lambda: F.multilabel_margin_loss(
        rows, randint(1024, (1024, 1024)).masked_fill(torch.arange(1024) > 3, -1)
    )
    yield lambda: F.ctc_loss(
        randn(200, 16, 40).log_softmax(2), randint(1, 40, (16, 30)), [200] * 16, [30] * 16
    )
    yield lambda: (F.hardshrink(rows), F.glu(rows), F.prelu(rows, scale))


def _others() -> Iterator[Callable[[], Any]]:
    x, order, size = randn(1024, 1024), torch.randperm(1024), [1024, 1024]
    places = randint(1024, size)
    yield lambda: (
        x @ x,
        torch.addmm(x[0], x, x),
        x @ x[0],
        torch.addmv(x[0], x, x[0]),
        x.flatten().dot(x.flatten()),
    )
    batch = randn(16, 256, 256)
    yield lambda: (batch @ batch, batch.baddbmm(batch, batch), batch[0].addbmm(batch, batch))
    yield lambda: (
        x[order],
        x.index_select(1, order),
        x.gather(1, places),
        x.take(places),
        x.index_put([order], x),
    )
    yield lambda: (
        x.scatter(1, places, x),
        x.scatter_add(1, places, x),
        x.scatter_reduce(1, places, x, "amax"),
    )
    yield lambda: (
        x.index_add(0, order, x),
        x.index_copy(0, order, x),
        x.index_reduce(0, order, x, "amax"),
    )
    yield lambda: (
        x.sum(0),
        x.mean(1),
        x.amax(0),
        x.amin(1),
        x.argmax(1),
        x.argmin(0),
        x.max(1),
        x.min(0),
    )
    yield lambda: (
        x.softmax(1),
        x.log_softmax(1),
        x.var(1),
        x.cumsum(1),
        x.flip(1),
        x.roll(3, 1),
        x.repeat(2, 2),
    )
    yield lambda: (
        x.topk(10),
        x.sort(),
        x.kthvalue(9),
        x.median(1),
        torch.bucketize(x, x[0].sort().values),
    )
    yield lambda: (
        places.unique(),
        places.flatten().bincount(),
        torch.isin(places, order[:99]),
        x.histc(),
        x.histogram(),
    )
    yield lambda: (
        torch.cat([x, x], 1),
        torch.stack([x, x]),
        torch.arange(_ELEMENTS),
        torch.randperm(_ELEMENTS),
    )
    yield lambda: (
        rand(size),
        randn(size),
        randint(9, size),
        torch.full(size, 2.0),
        torch.zeros(size),
        torch.ones(size),
    )
    yield lambda: (
        torch.hann_window(_ELEMENTS),
        torch.tril_indices(*size),
        torch.triu_indices(*size),
    )
    yield lambda: (
        x.equal(x.clone()),
        aten.embedding_renorm_(x.clone(), order, 1, 2),
        aten.embedding_renorm(x, order, 1, 2),
    )
    yield lambda: (x.softmax(1).multinomial(1), order.repeat_interleave(order), x.clamp(-1, 1))


class _FirstCalls(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: dict[str, Call] = {}

    def __torch_dispatch__(self, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        results = op(*args, **kwargs or {})
        sizes = [x.numel() for x in leaves([args, results]) if isinstance(x, torch.Tensor)]
        # What PyTorch does pointwise around a workload has a better sample in op_db.
        is_wanted = name_of(op) not in self.calls and torch.Tag.pointwise not in op.tags
        if (
            is_wanted
            and max(sizes, default=0) >= _LEAST_ELEMENTS
            and (call := bind(op, args, kwargs or {}))
        ):
            self.calls[name_of(op)] = call
        return results


@functools.cache
def written_calls() -> dict[str, Call]:
    torch.manual_seed(0)
    recorder = _FirstCalls()
    for workload in (*_others(), *_layers(), *_linear_algebra()):
        with recorder:
            for result in leaves([workload()]):
                if getattr(result, "requires_grad", False):
                    result.backward(torch.randn_like(result))
    return recorder.calls


def _enlarged(call: Call) -> Call:
    """Every size above 1 grows by one factor. The values are drawn from the small tensor's."""
    shapes = [x.shape for x in call.tensors()]
    with contextlib.suppress(RuntimeError):
        shapes.append(torch.broadcast_shapes(*shapes))
    axes = max(sum(size > 1 for size in shape) for shape in shapes)
    factor = round((_ELEMENTS / max(shape.numel() for shape in shapes)) ** (1 / axes))

    def enlarge(x: torch.Tensor) -> torch.Tensor:
        sizes = [size * factor if size > 1 else size for size in x.shape]
        drawn = x.flatten()[randint(x.numel(), sizes)]
        return drawn * (1 - rand(sizes) / 100).to(x.dtype) if x.is_floating_point() else drawn

    return call.map(enlarge)


def realistic_call(op: Any, dtype: torch.dtype) -> Call | None:
    """One that is written out above, or else a sample of the tests that has been enlarged."""
    name = name_of(op)
    if dtype == torch.float32 and name in written_calls():
        return written_calls()[name]
    samples = [
        x
        for x in (*op_db_calls(name), *hand_written_calls(name))
        if x.tensors() and min(t.numel() for t in x.tensors()) > 0
    ]
    samples = [x for x in samples if x.dtype() == dtype] or [
        x
        for x in samples
        if dtype == torch.float32 and x.dtype() in (torch.int64, torch.bool, torch.complex64)
    ]
    samples.sort(
        key=lambda x: (-min(t.numel() > 1 for t in x.tensors()), abs(x.tensors()[0].dim() - 2))
    )
    for sample in samples[:8]:
        with contextlib.suppress(RuntimeError, IndexError, ValueError, ZeroDivisionError):
            call = _enlarged(sample)
            call.apply(op)
            return call
    return None
