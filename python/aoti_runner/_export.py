"""Compiles a PyTorch module for this runtime. Only this needs PyTorch, and imports it late."""

import contextlib
import copy
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal
from unittest import mock

from ._errors import Error, InvalidArgumentError, NotFoundError, UnsupportedError
from ._model import load
from ._ops import OpsLike, StrPath

# The vector width in bits, and the compiler's -march.
_TARGETS = {"avx2": (256, "x86-64-v3"), "avx512": (512, "x86-64-v4")}
# Relative to an output's largest value.
_TOLERANCES = {"float64": 1e-7, "complex128": 1e-7, "float16": 1e-2, "bfloat16": 4e-2}
_USUAL_TOLERANCE = 2e-4
_FLOAT8_TOLERANCE = 0.25


class ExportError(Error, RuntimeError):
    """The compiled model cannot run here, or does not give eager PyTorch's answer."""


def export(
    model: Any,
    example_inputs: Any,
    path: StrPath,
    *,
    example_kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    instruction_set: Literal["avx2", "avx512", "native"] = "avx2",
    freezing: bool = False,
    inductor_configs: Mapping[str, Any] | None = None,
    ops: "OpsLike | None" = None,
    check: bool = True,
    rtol: float | None = None,
) -> Path:
    """Compiles `model` to a package for any thread count, and checks it against eager PyTorch.

    The package is an ordinary one of AOTInductor's. After a failure, `path` is as it was.

    Args:
        model: A torch.nn.Module. It is compiled in evaluation mode, and left as it was.
        example_inputs: Its positional arguments, or one tensor.
        path: The .pt2 file to write.
        example_kwargs: Its keyword arguments. Only these keep their names.
        dynamic_shapes: As torch.export.export takes them.
        instruction_set: What a CPU needs to run the model's own kernels. "native" is all that this
            one has. The runtime's operators use the best that they find in any case.
        freezing: Folds and fuses layers. That is faster, but weights lose their names.
        inductor_configs: Further options, which take precedence.
        ops: The model's custom ops, for the check; see `load`.
        check: Turn it off for a model that draws random numbers.
        rtol: The error allowed, relative to each output's largest value.

    Raises:
        ExportError: The check failed.
    """
    try:
        import torch
        import torch._inductor
    except ImportError as error:
        raise ImportError("aoti_runner.export needs PyTorch: pip install torch") from error

    target = Path(path)
    if not target.parent.is_dir():
        raise NotFoundError(f"cannot write {target}: there is no folder {target.parent}")
    if isinstance(example_inputs, Mapping):
        raise TypeError("example_inputs is for positional arguments; pass a dict as example_kwargs")
    args = (example_inputs,) if isinstance(example_inputs, torch.Tensor) else tuple(example_inputs)
    call = args, dict(example_kwargs or {})
    configs = {
        "cpp.dynamic_threads": True,
        "freezing": freezing,
        **_target_configs(instruction_set),
        **(inductor_configs or {}),
    }

    with (
        torch.no_grad(),
        _evaluating(model),
        _without_extensions(instruction_set),
        tempfile.TemporaryDirectory(prefix=".aoti-", dir=target.parent) as scratch,
    ):
        draft = Path(scratch, "model.pt2").resolve()
        program = torch.export.export(model, *_cloned(call), dynamic_shapes=dynamic_shapes)
        torch._inductor.aoti_compile_and_package(
            program, package_path=os.fspath(draft), inductor_configs=configs
        )
        if check:
            _check(model, call, draft, ops, rtol)
        draft.replace(target)
    return target


def _target_configs(instruction_set: str) -> dict[str, Any]:
    import torch
    from torch._inductor import config

    # PyTorch's probe of the compiler fails on some builds, which then emit scalar kernels.
    configs: dict[str, Any] = {"cpp.vec_isa_ok": True}
    if instruction_set == "native":
        return configs
    if instruction_set not in _TARGETS:
        expected = ", ".join([*_TARGETS, "native"])
        raise InvalidArgumentError(f"instruction_set: expected {expected}, got {instruction_set!r}")
    configs["cpp.simdlen"], march = _TARGETS[instruction_set]
    if hasattr(config.cpp, "march"):
        configs["cpp.march"] = march
    else:
        warnings.warn(
            f"PyTorch {torch.__version__} always compiles with -march=native, so the package may "
            f"need more than {instruction_set}; `aoti inspect` shows what",
            stacklevel=3,
        )
    return configs


@contextlib.contextmanager
def _without_extensions(instruction_set: str) -> Iterator[None]:
    """PyTorch would take the richest set of that width that it found at its first compilation."""
    from torch._inductor import cpu_vec_isa

    if instruction_set == "native":
        cpu_vec_isa.valid_vec_isa_list.cache_clear()
        yield
        return
    chosen = cpu_vec_isa.VecAVX2() if instruction_set == "avx2" else cpu_vec_isa.VecAVX512()
    with mock.patch.object(cpu_vec_isa, "valid_vec_isa_list", lambda: [chosen]):
        yield


@contextlib.contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training


def _cloned(call: Any) -> Any:
    """A model may write to its inputs."""
    import torch
    from torch.utils import _pytree

    return _pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), call)


def _check(model: Any, call: Any, package: Path, ops: "OpsLike | None", rtol: float | None) -> None:
    import torch
    from torch.utils import _pytree

    eager = copy.deepcopy(model)  # It may write to its weights.
    args, kwargs = _cloned(call)
    with torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False):
        expected = _pytree.tree_leaves(eager(*args, **kwargs))
    inputs = [leaf for leaf in _pytree.tree_leaves(_cloned(call)) if torch.is_tensor(leaf)]
    gpu = next((str(each.device) for each in inputs if each.is_cuda), None)
    try:
        compiled = load(package, ops=ops, device=gpu)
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
