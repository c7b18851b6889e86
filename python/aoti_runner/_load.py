"""Loads a model, with each of its options."""

import ctypes
import os
import warnings
from collections.abc import Mapping
from typing import IO, Any

from . import _abi
from ._errors import check
from ._model import Model
from ._ops import OpsLike, StrPath, as_ops
from ._options import checked_integer, observe_pointer, seed_pointer
from ._weights import weight_values


def _read_whole(file: Any) -> bytes:
    """PyTorch leaves a file at its end once it has written a package to it."""
    if getattr(file, "seekable", bool)():
        file.seek(0)
    if not isinstance(file.read(0), bytes):
        raise TypeError(f'{file!r} gives text; open the package with "rb"')
    return bytes(file.read())


def load(
    source: StrPath | bytes | bytearray | memoryview | IO[bytes],
    *,
    model_name: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    max_instances: int | None = None,
    ops: OpsLike | None = None,
    nodes: StrPath | None = None,
    weights: Mapping[str, Any] | None = None,
    ignore_unknown_weights: bool = False,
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
        nodes: The node file of a bare .so, if it is not beside that.
        weights: In place of the package's, or that it came without.
        ignore_unknown_weights: Skip those that the model does not have.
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
    if not isinstance(source, str | os.PathLike) and hasattr(source, "read"):
        source = _read_whole(source)
    op_set = as_ops(ops)
    keep: list[Any] = []
    entries = weight_values(weights or {}, keep)
    flags = {  # By the values of AOTI_LOAD_*.
        1: not fallback_checks,
        2: ignore_unknown_weights,
        4: cuda_tf32,
        8: cuda_graph,
        16: cuda_shared_workspace,
    }
    options = _abi.AotiLoadOptions(
        model_name=_abi.c_string(model_name),
        device=_abi.c_string(device),
        num_threads=checked_integer("threads", threads),
        flags=sum(bit for bit, is_set in flags.items() if is_set),
        ops=op_set._handle._as_parameter_,
        nodes_path=_abi.c_string(nodes),
        seed=seed_pointer(seed),
        max_instances=checked_integer("max_instances", max_instances),
        tuning_path=_abi.c_string(tuning),
        weights=entries,
        num_weights=len(entries),
        label=_abi.c_string(label),
        observe=observe_pointer(trace, check_nan, timing),
        precision=_abi.c_string(precision),
    )
    address = ctypes.c_void_p()
    outputs = ctypes.byref(options), ctypes.byref(address)
    with op_set._lock:
        if isinstance(source, bytes | bytearray | memoryview):
            package = bytes(source)
            check(_abi.model_load_from_memory(package, len(package), *outputs))
        else:
            check(_abi.model_load(_abi.c_string(source), *outputs))
    handle = _abi.Handle(address.value, _abi.model_release, needs=op_set._handle)
    for warning in _abi.listed(_abi.model_warning, handle):
        warnings.warn(_abi.text(warning), stacklevel=2)
    return Model(handle, calls_python=bool(op_set.functions))
