"""Loads a model or a package, with each of its options."""

import ctypes
import inspect
import os
import warnings
from collections.abc import Mapping
from types import SimpleNamespace
from typing import IO, Any, TypeAlias

from . import _abi
from ._handles import new_handle
from ._model import Model
from ._native import Handle
from ._ops import Ops, OpsLike, StrPath, as_ops
from ._options import checked_integer, observe_pointer, seed_pointer
from ._origin import Origin
from ._package import Package
from ._weights import WeightArguments

Source: TypeAlias = StrPath | bytes | bytearray | memoryview | IO[bytes]


def _read_whole(file: Any) -> bytes:
    """PyTorch leaves a file at its end once it has written a package to it."""
    if getattr(file, "seekable", bool)():
        file.seek(0)
    if not isinstance(file.read(0), bytes):
        raise TypeError(f'{file!r} gives text; open the package with "rb"')
    return bytes(file.read())


def load(
    source: Source,
    *,
    model_name: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    max_instances: int | None = None,
    ops: OpsLike | None = None,
    libtorch: StrPath | None = None,
    nodes: StrPath | None = None,
    weights: Mapping[str, Any] | None = None,
    ignore_unknown_weights: bool = False,
    lend_weights: bool = False,
    tuning: StrPath | None = None,
    precision: str | None = None,
    seed: int | None = None,
    fallback_checks: bool = True,
    label: str | None = None,
    trace: bool | None = None,
    check_nan: bool | None = None,
    timing: bool | None = None,
    cuda_graph: bool = False,
    cuda_tf32: bool = False,
    cuda_shared_workspace: bool = False,
) -> Model:
    """Loads a .pt2 package, a folder that holds an unpacked one, or a bare .so.

    This executes the model's code, so load only what you trust.

    Args:
        source: A path, the bytes of a package, or a binary file, which is read from its start.
        model_name: Which model of a package that has several.
        device: "cpu", "cuda" or "cuda:N". The default is the kind that it was compiled for.
        threads: For each run. The default is OMP_NUM_THREADS, or every core within the CPU quota.
        max_instances: How many runs may overlap. The default is the number of CPUs, and at least 2.
        ops: Its custom ops: libraries' paths, Python functions by name, or an `Ops`.
        libtorch: A folder whose libtorch runs the operators that the runtime lacks; see `Ops`.
        nodes: The node file of a bare .so, if it is not beside that.
        weights: In place of the package's, or that it came without.
        ignore_unknown_weights: Skip those that the model does not have.
        lend_weights: Use their memory, and not a copy; see `Weights.update`.
        tuning: A file from `aoti tune`.
        precision: "bf16", "int8" or "int4" rounds the weights of the large matrix products to that
            type, which is faster and changes the results. The default is "exact".
        seed: For the model's random numbers.
        fallback_checks: Whether the inputs of a model without a signature are checked as far as
            they can be. One that cannot be checked at all loads only with False.
        label: Names it in traces and metrics. The default is its path.
        trace: Print each operator to standard error. The default is AOTI_TRACE.
        check_nan: Fail a run at its first NaN or infinity. The default is AOTI_CHECK_NAN.
        timing: Add each run's time to the metrics. The default is AOTI_TIMING.
        cuda_graph: Replay a CUDA model of fixed sizes as one graph.
        cuda_tf32: Let float32 products and convolutions on a GPU use TF32.
        cuda_shared_workspace: Give cuBLAS and cuBLASLt one workspace, and not one each.
    """
    (model,) = _load(SimpleNamespace(**locals()), whole=False).values()
    return model


def load_package(source: Source, **options: Any) -> Package:
    """Loads every model of a package. They hold one copy of each weight, and share their state.

    Args:
        source: As for `load`.
        **options: Those of `load`, which apply to each model.
    """
    return Package(_load(with_defaults(source, options), whole=True))


def with_defaults(source: Source, options: Mapping[str, Any]) -> SimpleNamespace:
    """All the arguments of `load`."""
    arguments = inspect.signature(load).bind(source, **options)
    arguments.apply_defaults()
    return SimpleNamespace(**arguments.arguments)


def c_options(given: SimpleNamespace, ops: Ops, weights: WeightArguments) -> _abi.AotiLoadOptions:
    flags = {  # By the values of AOTI_LOAD_*.
        1: not given.fallback_checks,
        2: given.ignore_unknown_weights,
        4: given.cuda_tf32,
        8: given.cuda_graph,
        16: given.cuda_shared_workspace,
        32: given.lend_weights,
    }
    return _abi.AotiLoadOptions(
        model_name=_abi.c_string(given.model_name),
        device=_abi.c_string(given.device),
        num_threads=checked_integer("threads", given.threads),
        flags=sum(bit for bit, is_set in flags.items() if is_set),
        ops=ops._handle._as_parameter_,
        nodes_path=_abi.c_string(given.nodes),
        seed=seed_pointer(given.seed),
        max_instances=checked_integer("max_instances", given.max_instances),
        tuning_path=_abi.c_string(given.tuning),
        weights=weights.entries,
        num_weights=len(weights.entries),
        label=_abi.c_string(given.label),
        observe=observe_pointer(given.trace, given.check_nan, given.timing),
        precision=_abi.c_string(given.precision),
    )


def _load(given: SimpleNamespace, whole: bool) -> dict[str, Model]:
    """`given` has the arguments of `load`. Returns the models by name."""
    source = given.source
    if not isinstance(source, str | os.PathLike) and hasattr(source, "read"):
        source = _read_whole(source)
    in_memory = isinstance(source, bytes | bytearray | memoryview)
    where = (data := bytes(source), len(data)) if in_memory else (_abi.c_string(source),)
    if whole:
        load_it = _abi.package_load_from_memory if in_memory else _abi.package_load
    else:
        load_it = _abi.model_load_from_memory if in_memory else _abi.model_load
    release = _abi.package_release if whole else _abi.model_release
    ops = as_ops(given.ops, given.libtorch)
    with ops._lock, WeightArguments(given.weights or {}, given.lend_weights) as weights:
        options = ctypes.byref(c_options(given, ops, weights))
        origin = Origin(_load, given, whole, ops)
        loaded = new_handle(load_it, *where, options, release=release, needs=ops._handle)
    handles = _models_of(loaded) if whole else {given.model_name or "model": loaded}
    for warning in _abi.listed(_abi.model_warning, next(iter(handles.values()))):
        warnings.warn(_abi.text(warning), stacklevel=3)
    return {name: Model(handle, origin, name) for name, handle in handles.items()}


def _models_of(package: Handle) -> dict[str, Handle]:
    return {
        _abi.text(name): new_handle(
            _abi.package_model, package, name, release=_abi.model_release, needs=package.needs
        )
        for name in _abi.listed(_abi.package_model_name, package)
    }
