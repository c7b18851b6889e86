"""Compares a package that was just compiled with eager PyTorch."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._errors import Error, UnsupportedError
from .._load import load
from .._ops import OpsLike
from .._runner import Runner
from .contract import Interface
from .torch_ops import with_python_kernels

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


@dataclass(frozen=True)
class Outcome:
    """Of one call. It is all None where the package gave eager's answer."""

    refusal: str | None = None  # The package's.
    eager_error: str | None = None
    difference: str | None = None


class Pair:
    """A compiled model and its eager module, which are called in step."""

    def __init__(
        self,
        compiled: Runner,
        eager: Any,
        interface: Interface,
        rtol: float | None,
        magnitudes: dict[str, float],
    ) -> None:
        """`magnitudes` keeps those of the outputs at the first call, by name."""
        self._compiled = compiled
        self._eager = eager
        self._interface = interface
        self._rtol = rtol
        self._magnitudes = magnitudes

    def compare(self, inputs: Sequence[Any]) -> Outcome:
        import torch
        from torch.utils import _pytree

        eager_inputs, own_inputs = cloned(list(inputs)), cloned(list(inputs))
        refusal = eager_error = None
        try:
            outputs = self._compiled.run(own_inputs)
        except Error as error:
            refusal = str(error)
        try:
            args, kwargs = self._interface.call_with(eager_inputs)
            with torch.backends.cudnn.flags(enabled=torch.backends.cudnn.enabled, allow_tf32=False):
                expected = _pytree.tree_leaves(self._eager(*args, **kwargs))
        except Exception as error:  # The module is the user's, and may raise anything.
            eager_error = f"{type(error).__name__}: {error}"
        if refusal or eager_error:
            return Outcome(refusal, eager_error)

        # Before the results, the package returns the new values of parameters that it changes.
        named = list(zip(self._compiled.signature.outputs, outputs, strict=True))
        pairs = [(*each, wanted) for each, wanted in zip(named[::-1], expected[::-1], strict=False)]
        labels = [f"input {name}, afterwards" for name in self._interface.names]
        problems = []
        for name, actual, result in [
            *pairs[::-1],
            *zip(labels, own_inputs, eager_inputs, strict=True),
        ]:
            if result is None or actual is None or isinstance(result, str):
                continue
            got = torch.from_dlpack(actual)
            wanted = result if torch.is_tensor(result) else got.new_full(got.shape, result)
            usual = self._magnitudes.setdefault(name, _magnitude(wanted))
            if found := _differ(got, wanted, self._rtol, usual):
                problems.append(f"{name}: {found}")
        return Outcome(difference="; ".join(problems) or None)


def gpu_of(interface: Interface) -> str | None:
    inputs = [node.meta["val"] for node in interface.inputs]
    return next((str(x.device) for x in inputs if getattr(x, "is_cuda", False)), None)


class Comparison:
    """A package beside the module that it was compiled from. Close it after use."""

    def __init__(
        self,
        package: Path,
        module: Any,
        interface: Interface,
        ops: OpsLike | None,
        rtol: float | None,
    ) -> None:
        self._package = package
        self._module = module
        self._interface = interface
        self._ops = with_python_kernels(package, ops)
        self._rtol = rtol
        self._magnitudes: dict[str, float] = {}
        self._keeps_state = False
        self._start()

    def _start(self) -> None:
        self._eager = copy.deepcopy(self._module)  # It may write to its weights.
        try:
            self._compiled = load(self._package, ops=self._ops, device=gpu_of(self._interface))
        except UnsupportedError as error:
            raise ExportError(f"{error}\nTo export it unchecked, pass check=False.") from None
        self._pair = Pair(
            self._compiled, self._eager, self._interface, self._rtol, self._magnitudes
        )

    def close(self) -> None:
        self._compiled.close()

    def check_example(self, inputs: Sequence[Any]) -> None:
        """Raises ExportError unless two calls in a row match. The second shows lost state."""
        for which in ("", " on a second call, so it does not keep some state that the module does"):
            outcome = self._pair.compare(inputs)
            if outcome.eager_error and which:
                return  # Its state allows one call, as that of a full cache does.
            if problem := outcome.eager_error or outcome.refusal:
                raise ExportError(f"the model fails on its example: {problem}")
            if outcome.difference:
                raise ExportError(
                    f"the compiled model differs from eager PyTorch{which}: {outcome.difference}. "
                    "If that is expected, raise rtol or pass check=False"
                )

    def compare(self, inputs: Sequence[Any]) -> Outcome:
        """From the model's first state."""
        import torch

        before, after = (dict(each.named_buffers()) for each in (self._module, self._eager))
        self._keeps_state = self._keeps_state or not all(
            name in after and torch.equal(value, after[name]) for name, value in before.items()
        )
        if self._keeps_state:
            self.close()
            self._start()
        return self._pair.compare(inputs)


def _magnitude(tensor: Any) -> float:
    """Of its largest value, but for a mask such as finfo.min, which would excuse any error."""
    import torch

    if not tensor.is_floating_point() and not tensor.is_complex():
        return 0
    magnitudes = tensor.to(torch.complex128).abs()
    ordinary = magnitudes[magnitudes < torch.finfo(tensor.dtype).max / 4]
    return float(ordinary.max()) if ordinary.numel() else 0


def _differ(actual: Any, wanted: Any, rtol: float | None, usual: float) -> str | None:
    """`usual` is the magnitude of this output for the example."""
    import torch

    if actual.dtype != wanted.dtype or actual.shape != wanted.shape:
        return (
            f"expected {wanted.dtype}{list(wanted.shape)}, got {actual.dtype}{list(actual.shape)}"
        )
    if not wanted.is_floating_point() and not wanted.is_complex():
        wrong = actual != wanted
    else:
        if rtol is None:
            other = _FLOAT8_TOLERANCE if wanted.element_size() == 1 else _USUAL_TOLERANCE
            rtol = _TOLERANCES.get(str(wanted.dtype).removeprefix("torch."), other)
        least_scale = max(usual, _magnitude(wanted))
        actual, wanted = (each.to(torch.complex128) for each in (actual, wanted))
        magnitudes = wanted.abs()
        scale = magnitudes.clamp(min=least_scale)
        is_close = magnitudes.isfinite() & ((actual - wanted).abs() <= rtol * scale)
        wrong = ~(is_close | (actual == wanted) | (actual.isnan() & wanted.isnan()))
    return f"{wrong.sum().item()} of {wrong.numel()} elements differ" if wrong.any() else None
