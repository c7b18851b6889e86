"""Runs one entry point on its samples, beside PyTorch."""

import collections
import contextlib
import dataclasses
import random
from collections.abc import Callable
from typing import Any

import torch

from tests.operators.calls import Call, dtype_name, exact_copy, leaves
from tests.operators.compare import MismatchError, check_values, compare, widen
from tests.operators.entry_points import EntryPoint, Invocation
from tests.operators.recorder import name_of, op_db_calls
from tests.operators.runtime import CallError, Runtime, UnsupportedError
from tests.operators.samples import hand_written_calls

_SEED = 20240
_THREADS = 2
_SUBSET = 4  # How many of op_db's calls to compare for each dtype, unless all are asked for.

# PyTorch's kernel reads the wrong elements unless the last dimension is contiguous.
_GIVEN_LAYOUT_ONLY = {
    "aten::_embedding_bag",
    "aten::_embedding_bag_dense_backward",
    "aten::_embedding_bag_forward_only",
    "aten::_scaled_dot_product_flash_attention_for_cpu",
    "aten::_scaled_dot_product_flash_attention_for_cpu_backward",
    "aten::_weight_norm_interface",
    "aten::adaptive_max_pool3d_backward",
    "aten::fractional_max_pool2d_backward",
    "aten::fractional_max_pool3d_backward",
    "aten::native_layer_norm_backward",
}
# Compiled code follows the meta function's strides, and PyTorch's kernel can give others.
_STRIDES_OF_META = {
    "aten::upsample_bicubic2d",
    "aten::upsample_bilinear2d",
    "aten::upsample_bilinear2d.vec",
    "aten::replication_pad2d_backward",
    "aten::replication_pad3d_backward",
}
# What PyTorch computes and the runtime may call unsupported. Any other such refusal is a failure.
_UNSUPPORTED = {"aten::linalg_matrix_exp": {"float16", "bfloat16"}}


@dataclasses.dataclass
class Outcome:
    """The counters are by dtype."""

    compared: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    skipped: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    refused: int = 0  # By both sides.
    skip_reason: str = ""
    failures: list[str] = dataclasses.field(default_factory=list)


def _with_double_scalars(op: Any, call: Call) -> Call:
    """A Scalar reaches a C function as a double."""
    scalars = (x.name for x in op._schema.arguments if str(x.real_type) == "number")
    return call.replace({name: float(call[name]) for name in scalars})


class _Tester:
    def __init__(self, runtime: Runtime, entry: EntryPoint, announce: Callable[[str], Any]) -> None:
        self._runtime = runtime
        self._entry = entry
        self._announce = announce
        schema = entry.reference._schema
        self._mutated = [x.name for x in schema.arguments if x.alias_info and x.alias_info.is_write]
        self._out_count = sum(x.is_out for x in entry.op._schema.arguments)
        # The runtime relies on a C function's schema to tell which inputs a model leaves alone.
        has_views = any(x.alias_info for x in entry.op._schema.arguments)
        self._promises_no_view = entry.is_c_function and not has_views
        self.outcome = Outcome()

    def test(self, call: Call) -> bool:
        """Tests a call in each layout. Returns whether values were compared."""
        compared = self._test_layout(call, must_refuse=True)
        if compared and self._entry.op_name not in _GIVEN_LAYOUT_ONLY:
            for variant in call.other_layouts():
                # PyTorch needs some tensors to be contiguous where we do not.
                self._test_layout(variant, must_refuse=False)
        return compared

    def _reference(self, call: Call) -> list[Any]:
        """PyTorch's results, and then the arguments that it changed."""
        call = call.map(exact_copy) if self._mutated else call
        torch.default_generator.manual_seed(_SEED)
        op = self._entry.reference
        results = call.apply(op)
        if self._entry.op_name in _STRIDES_OF_META:
            meta = call.map(lambda x: x.new_empty_strided(x.shape, x.stride(), device="meta"))
            results = torch.empty_like(meta.apply(op), device="cpu").copy_(results)
        changed = [call[name] for name in self._mutated]
        return list(leaves([results if op._schema.returns else [], changed]))

    def _expected(self, call: Call) -> list[Any]:
        if self._entry.is_c_function:
            with contextlib.suppress(RuntimeError):  # Integer tensors may need integer Scalars.
                return self._reference(_with_double_scalars(self._entry.reference, call))
        return self._reference(call)

    def _refused_as_doubles(self, call: Call) -> bool:
        """Whether PyTorch's own C function fails on a call that its operator accepts."""
        try:
            self._reference(_with_double_scalars(self._entry.reference, call))
        except RuntimeError:
            return self._entry.is_c_function
        return False

    def _precise(self, call: Call) -> list[Any] | None:
        with contextlib.suppress(RuntimeError):
            return self._expected(call.map(widen))
        return None

    def _actual(self, call: Call, outs: list[torch.Tensor]) -> list[Any]:
        self._runtime.seed(_SEED)
        with Invocation(self._runtime, self._entry) as invocation:
            results = invocation.run(call, outs)
            if invocation.returned_an_input and self._promises_no_view:
                raise MismatchError("a result shares an input's memory, against the schema")
            mutated = list(leaves([call[name] for name in self._mutated]))
            changed = [x if x is None else invocation.contents(x) for x in mutated]
            for tensor in call.tensors():
                if not tensor.is_mkldnn and not any(tensor is x for x in mutated):
                    try:
                        check_values(invocation.contents(tensor), tensor)
                    except MismatchError as error:
                        raise MismatchError(f"an input was changed: {error}") from None
        # The C function of an in-place operator does not return its argument.
        returns_nothing = not results and self._entry.reference._schema.returns
        return (changed if returns_nothing else results) + changed

    def _test_layout(self, call: Call, must_refuse: bool) -> bool:
        enums = (torch.dtype, torch.layout)
        used = [x.dtype for x in call.tensors()]
        used += [x for x in call.arguments.values() if isinstance(x, enums)]
        if any(x not in self._runtime.codes for x in used):
            return False
        self._announce(f"in PyTorch, on {call}")
        try:
            expected = self._expected(call)
        except (RuntimeError, IndexError, ValueError, TypeError) as error:
            if must_refuse and "not implemented for" not in str(error):
                self._test_refusal(call, str(error).partition("\n")[0])
            return False

        self._announce(f"on {call}")
        dtype = dtype_name(call.dtype())
        outs = [torch.full_like(x, 77) for x in expected[: self._out_count]]
        try:
            actual = self._actual(call, outs)
            if not self._entry.is_c_function:  # An op gives an empty tensor for an undefined one.
                expected = [torch.empty(0) if x is None else x for x in expected]
            compare(self._entry.op_name, call, actual, expected, lambda: self._precise(call))
        except UnsupportedError as error:
            if dtype in _UNSUPPORTED.get(self._entry.op_name, ()):
                self.outcome.skipped[dtype] += 1
                self.outcome.skip_reason = str(error)
            else:
                self.outcome.failures.append(f"refused as unsupported: {error}\n      on {call}")
            return False
        except (CallError, MismatchError) as error:
            if isinstance(error, CallError) and self._refused_as_doubles(call):
                self.outcome.refused += 1
                return False
            self.outcome.failures.append(f"{error}\n      on {call}")
        self.outcome.compared[dtype] += 1
        return True

    def _test_refusal(self, call: Call, reason: str) -> None:
        self._announce(f"on {call}")
        try:
            self._actual(call, [torch.empty(0, dtype=call.dtype()) for _ in range(self._out_count)])
        except CallError:
            self.outcome.refused += 1
        else:
            self.outcome.failures.append(
                f"accepted what PyTorch refuses: {reason}\n      on {call}"
            )


def run(
    runtime: Runtime, entry: EntryPoint, everything: bool, announce: Callable[[str], Any]
) -> Outcome:
    """`announce` is told what is about to run, in case it crashes."""
    target = name_of(entry.reference)
    by_dtype = collections.defaultdict(list)
    for call in op_db_calls(target):
        by_dtype[call.dtype()].append(call)
    hand_written = hand_written_calls(target)

    torch.set_num_threads(_THREADS)  # For the runtime too, which shares PyTorch's OpenMP.
    tester = _Tester(runtime, entry, announce)
    with torch.inference_mode():
        for call in hand_written:
            tester.test(call)
        for calls in by_dtype.values():
            random.Random(_SEED).shuffle(calls)
            # Counting comparisons, not calls, makes the subset cover the same dtypes as the whole.
            remaining = len(calls) if everything else _SUBSET
            for call in calls:
                remaining -= tester.test(call)
                if remaining == 0:
                    break
    if not tester.outcome.compared:
        tester.outcome.failures.append("no sample was compared; add some in samples/")
    if runtime.uses_numerics_undeclared(entry.name):
        tester.outcome.failures.append("it calls libaoti_numerics.so, and does not declare that")
    return tester.outcome
