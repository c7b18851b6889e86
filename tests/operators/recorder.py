"""Records the operator calls that PyTorch's samples (op_db) make, and caches them."""

import collections
import contextlib
import functools
import hashlib
import itertools
import os
import pickle
import random
import sys
import types
import unittest
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tests.operators import calls
from tests.operators.calls import Call

_SAMPLES_READ = 160  # Of each OpInfo and dtype.
_CALLS_KEPT = 32  # Of each operator and dtype.
_MAX_ELEMENTS = 100_000
_MAX_INDIRECT_INFOS = 8
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_UNUSED_DTYPES = {torch.complex32, torch.uint16, torch.uint32, torch.uint64}


def name_of(op: Any) -> str:
    schema = op._schema
    return f"{schema.name}.{schema.overload_name}".removesuffix(".")


def bind(op: Any, args: Any, kwargs: Any) -> Call | None:
    """None for a call that no compiled model could make."""
    bound = {}
    for position, parameter in enumerate(op._schema.arguments):
        value = args[position] if position < len(args) else parameter.default_value
        if position >= len(args):
            value = kwargs.get(parameter.name, value)
        kind = str(parameter.real_type)
        if kind == "Tensor" and isinstance(value, int | float | complex):
            value = torch.tensor(value)
        elif type(value) is int and "MemoryFormat" in kind:
            value = (torch.contiguous_format, torch.preserve_format)[value]
        elif type(value) is int and "ScalarType" in kind:
            value = {4: torch.int64, 6: torch.float32}[value]
        bound[parameter.name] = list(value) if isinstance(value, tuple) else value
    for value in calls.leaves(list(bound.values())):
        if isinstance(value, complex | torch.Generator):
            return None
        if isinstance(value, torch.Tensor) and not value.is_cpu:
            return None
        if isinstance(value, torch.Tensor) and value.layout not in (torch.strided, torch._mkldnn):
            return None
    return Call(bound).map(lambda tensor: calls.exact_copy(tensor.detach()))


class Recorder(TorchDispatchMode):
    """Keeps the calls of `target`, including those inside composite operators.

    An operator named in `may_fail` returns Nones when it fails, so that a sample can go on.
    """

    def __init__(self, target: str = "", may_fail: Collection[str] = ()) -> None:
        super().__init__()
        self.target = target
        self.may_fail = may_fail
        self.backward = "backward" in target  # Whether samples must be differentiated to reach it.
        self.calls: list[Call] = []
        self.seen: set[str] = set()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or else the first call spends seconds on importing the compiler.

    def __torch_dispatch__(self, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = name_of(op)
        self.seen.add(name)
        if name == self.target and (call := bind(op, args, kwargs)):
            self.calls.append(call)
        with contextlib.suppress(*([Exception] if name in self.may_fail else [])):
            if name != self.target and is_composite(op):
                with self:
                    return op._op_dk(_COMPOSITE, *args, **kwargs)
            return op(*args, **kwargs)
        kinds = [result.type for result in op._schema.returns]
        results: list[Any] = [[] if isinstance(kind, torch.ListType) else None for kind in kinds]
        return results[0] if len(results) == 1 else tuple(results) or None


@functools.cache
def is_composite(op: Any) -> bool:
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    known = torch._C._dispatch_has_kernel(op.name())
    return known and has_kernel(_COMPOSITE) and not has_kernel(torch._C.DispatchKey.CPU)


@functools.cache
def op_db() -> list[Any]:
    # PyTorch's test utilities import expecttest only for a base class that the samples never use.
    stand_in = types.ModuleType("expecttest")
    vars(stand_in).update(TestCase=unittest.TestCase)
    sys.modules.setdefault("expecttest", stand_in)
    from torch.testing._internal.common_methods_invocations import op_db

    return op_db


def _run(recorder: Recorder, function: Any, samples: Iterable[Any]) -> None:
    for sample in samples:
        # A call that fails is recorded too: the runtime must refuse it as well.
        with contextlib.suppress(Exception):
            if not recorder.backward:
                with torch.inference_mode(), recorder:
                    function(sample.input, *sample.args, **sample.kwargs)
                continue
            results = calls.leaves([function(sample.input, *sample.args, **sample.kwargs)])
            total = sum((y * torch.randn_like(y)).real.sum() for y in results if y.requires_grad)
            with recorder:
                total.backward()


def _samples(info: Any, dtype: torch.dtype, count: int, backward: bool) -> list[Any]:
    if backward and not (info.supports_autograd and (dtype.is_floating_point or dtype.is_complex)):
        return []
    torch.manual_seed(0)
    return list(itertools.islice(info.sample_inputs("cpu", dtype, backward, set_seed=False), count))


def _dtypes(info: Any) -> list[torch.dtype]:
    return sorted(set(info.supported_dtypes("cpu")) - _UNUSED_DTYPES, key=str)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return calls.tensor_from_bytes, calls.tensor_parts(value)
        return NotImplemented


@functools.cache
def _cache_folder() -> Path:
    sources = Path(__file__).read_bytes() + Path(calls.__file__).read_bytes()
    key = f"{torch.__version__}-{hashlib.sha256(sources).hexdigest()[:12]}"
    folder = Path(os.environ["AOTI_CACHE_DIR"], "op-samples", key)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _cached(name: str, compute: Any) -> Any:
    path = _cache_folder() / name
    if not path.exists():
        value = compute()
        partial = path.with_name(f"{name}.{os.getpid()}")
        with partial.open("wb") as file:
            _Pickler(file).dump(value)
        partial.replace(path)
    return pickle.loads(path.read_bytes())


def _index() -> dict[str, list[int]]:
    """For each operator, the positions in op_db of the OpInfos whose first samples reach it."""
    index = collections.defaultdict(list)
    for position, info in enumerate(op_db()):
        if dtypes := _dtypes(info):
            dtype = torch.float32 if torch.float32 in dtypes else dtypes[-1]
            for recorder in (Recorder(), Recorder("backward")):
                _run(recorder, info.op, _samples(info, dtype, 8, recorder.backward))
                for name in recorder.seen:
                    if recorder.backward == ("backward" in name):
                        index[name].append(position)
    return dict(index)


def _record_from(target: str, infos: list[Any]) -> list[Call]:
    in_place = target.partition(".")[0].endswith("_")
    recorder, errors = Recorder(target), Recorder(target)
    for info in infos:
        function = (in_place and info.inplace_variant) or info.op
        for dtype in _dtypes(info):
            samples = _samples(info, dtype, _SAMPLES_READ, recorder.backward)
            random.Random(str(dtype)).shuffle(samples)
            _run(recorder, function, samples[: 2 * _CALLS_KEPT])
        if info.error_inputs_func and not recorder.backward:
            with contextlib.suppress(Exception):  # Some need a device or a package that we lack.
                _run(errors, function, (x.sample_input for x in info.error_inputs("cpu")))

    by_dtype = collections.defaultdict(list)
    random.Random(0).shuffle(recorder.calls)
    for call in recorder.calls:
        if all(tensor.numel() <= _MAX_ELEMENTS for tensor in call.tensors()):
            by_dtype[call.dtype()].append(call)
    kept = [call for group in by_dtype.values() for call in group[:_CALLS_KEPT]]
    return kept and kept + errors.calls


def _record(target: str) -> list[Call]:
    base = target.partition("::")[2].partition(".")[0].strip("_")
    own = [
        info
        for info in op_db()
        if base in (info.name.replace(".", "_").strip("_"), info.name.split(".")[-1].strip("_"))
        and not info.name.startswith(("masked.", "sparse."))
    ]
    if recorded := _record_from(target, own):
        return recorded
    positions = _cached("index", _index).get(target, [])
    chosen = random.Random(0).sample(positions, min(len(positions), _MAX_INDIRECT_INFOS))
    return _record_from(target, [op_db()[position] for position in chosen])


def prepare(targets: Iterable[str]) -> None:
    """Does once what every process that records one of `targets` would have to do."""
    if not all((_cache_folder() / target).exists() for target in targets):
        print("recording PyTorch's samples (first use only)", flush=True)
        op_db()
        _cached("index", _index)


def op_db_calls(target: str) -> list[Call]:
    return _cached(target, lambda: _record(target))
