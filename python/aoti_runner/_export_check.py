"""Compares a package that was just compiled with eager PyTorch."""

import copy
from pathlib import Path
from typing import Any

from ._errors import Error, UnsupportedError
from ._model import load
from ._ops import OpsLike
from ._torch_ops import with_python_kernels

# Relative to an output's largest value.
_TOLERANCES = {"float64": 1e-7, "complex128": 1e-7, "float16": 1e-2, "bfloat16": 4e-2}
_USUAL_TOLERANCE = 2e-4
_FLOAT8_TOLERANCE = 0.25


class ExportError(Error, RuntimeError):
    """The compiled model cannot run here, or does not give eager PyTorch's answer."""


def cloned(call: Any) -> Any:
    """A model may write to its inputs."""
    import torch
    from torch.utils import _pytree

    return _pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), call)


def check_package(
    package: Path, module: Any, call: Any, ops: "OpsLike | None", rtol: float | None
) -> None:
    """Raises ExportError unless the package gives the module's answer to `call`: (args, kwargs)."""
    import torch
    from torch.utils import _pytree

    eager = copy.deepcopy(module)  # It may write to its weights.
    args, kwargs = cloned(call)
    with torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False):
        expected = _pytree.tree_leaves(eager(*args, **kwargs))
    inputs = [leaf for leaf in _pytree.tree_leaves(cloned(call)) if torch.is_tensor(leaf)]
    gpu = next((str(each.device) for each in inputs if each.is_cuda), None)
    try:
        compiled = load(package, ops=with_python_kernels(package, ops), device=gpu)
    except UnsupportedError as error:
        raise ExportError(f"{error}\nTo export it unchecked, pass check=False.") from None
    with compiled:
        outputs = list(zip(compiled.signature.outputs, compiled.run(inputs), strict=True))
    problems = []
    for (name, actual), wanted in zip(outputs[::-1], expected[::-1], strict=False):
        if torch.is_tensor(wanted) and (found := _differ(torch.from_dlpack(actual), wanted, rtol)):
            problems.append(f"{name}: {found}")
    if problems:
        raise ExportError(
            f"the compiled model differs from eager PyTorch: {'; '.join(problems[::-1])}. "
            "If that is expected, raise rtol or pass check=False"
        )


def _differ(actual: Any, wanted: Any, rtol: float | None) -> str | None:
    import torch

    if actual.dtype != wanted.dtype or actual.shape != wanted.shape:
        return (
            f"expected {wanted.dtype}{list(wanted.shape)}, got {actual.dtype}{list(actual.shape)}"
        )
    if not wanted.is_floating_point() and not wanted.is_complex():
        wrong = actual != wanted
    else:
        if rtol is None:
            usual = _FLOAT8_TOLERANCE if wanted.element_size() == 1 else _USUAL_TOLERANCE
            rtol = _TOLERANCES.get(str(wanted.dtype).removeprefix("torch."), usual)
        # A masking value such as finfo.min would excuse any error in the others.
        mask_magnitude = torch.finfo(wanted.dtype).max / 4
        actual, wanted = (each.to(torch.complex128) for each in (actual, wanted))
        magnitudes = wanted.abs()
        ordinary = magnitudes[magnitudes < mask_magnitude]
        scale = magnitudes.clamp(min=ordinary.max().item() if ordinary.numel() else 0)
        is_close = magnitudes.isfinite() & ((actual - wanted).abs() <= rtol * scale)
        wrong = ~(is_close | (actual == wanted) | (actual.isnan() & wanted.isnan()))
    return f"{wrong.sum().item()} of {wrong.numel()} elements differ" if wrong.any() else None
