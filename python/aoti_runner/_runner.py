"""Runs a loaded model."""

import ctypes
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from . import _abi, _cuda, _tensors
from ._arguments import Arguments
from ._errors import InvalidArgumentError, check
from ._handles import Closable
from ._op_call import guarding_callbacks
from ._options import checked_integer, seed_pointer
from ._pytree import Tree
from ._signature import read_signature


class Runner:
    """Something to call: a `Model`, or one as a `Session` runs it.

    Attributes:
        signature: What it takes and returns.
    """

    def __init__(self, handle: _abi.Handle, calls_python: bool) -> None:
        self._run_natively = guarding_callbacks(_abi.model_run) if calls_python else _abi.model_run
        self._model = Closable(handle, "model")
        self._session: Closable | None = None
        raw = _abi.model_signature(handle).contents
        self.signature = read_signature(raw)
        self._is_on_gpu = self.signature.device != "cpu"
        self._labels = [f"input {each.name}" for each in self.signature.inputs]
        infos = [raw.inputs[i].contents for i in range(raw.num_inputs)]
        places = [(each.min_leaf, each.max_leaf) for each in infos]
        self._arguments = Arguments(raw.input_spec, places, raw.contract)
        self._outputs_type = ctypes.c_void_p * raw.num_outputs
        results = Tree.parse(raw.output_spec)
        if results is None or results.count_leaves() > raw.num_outputs:
            results = Tree("builtins.list", (Tree(),) * raw.num_outputs)
        self._results = results
        # New values of parameters that the model mutates come before its results.
        self._first_result = raw.num_outputs - results.count_leaves()

    def _within(self, session: Closable) -> "Runner":
        runner = Runner.__new__(Runner)
        vars(runner).update(vars(self), _session=session)
        return runner

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the model as its module was called, and returns what that returned.

        Tensors are NumPy arrays or any DLPack tensors, and are not copied. Outputs are of the first
        input's library. Other arguments were compiled in, and must not change. A CUDA
        model runs on that library's current stream, and does not wait for its work.
        """
        outputs = self._run(self._arguments.tensors(args, kwargs), _abi.AotiRunOptions())
        return self._results.unflatten(iter(outputs[self._first_result :]))

    def run(
        self,
        inputs: Sequence[Any],
        *,
        threads: int | None = None,
        seed: int | None = None,
        stream: Any = None,
    ) -> list[Any]:
        """Runs it on flat lists of tensors, in the order of the signature.

        Args:
            inputs: They are borrowed for the call. The outputs are yours, and outlive the model.
            threads: For this run. The default is the scope's count, or else the load's.
            seed: Seeds the model's random numbers again before this run.
            stream: For a CUDA model: PyTorch's or CuPy's stream, or a cudaStream_t as a number.
        """
        if stream is not None and not self._is_on_gpu:
            raise InvalidArgumentError("a CPU model takes no stream")
        options = _abi.AotiRunOptions(
            num_threads=checked_integer("threads", threads), seed=seed_pointer(seed)
        )
        return self._run(inputs, options, stream)

    def _run(self, inputs: Sequence[Any], options: Any, stream: Any = None) -> list[Any]:
        count = len(inputs)
        if count != len(self._labels):
            raise TypeError(f"the model takes {self.signature}, and got {count} tensors")
        if self._is_on_gpu:
            return self._run_on_gpu(inputs, options, stream)
        keep: list[Any] = []
        addresses = map(_tensors.borrow, inputs, self._labels, itertools.repeat(keep))
        outputs = [
            address and _tensors.adopt(address) for address in self._call(addresses, options)
        ]
        if convert := count and _tensors.converter_like(inputs[0]):
            return [None if output is None else convert(output) for output in outputs]
        return outputs

    def _run_on_gpu(self, inputs: Sequence[Any], options: Any, stream: Any) -> list[Any]:
        with _cuda.Call(inputs, stream) as call:
            options.stream = call.stream
            return call.adopt(self._call(map(call.borrow, inputs, self._labels), options))

    def _call(self, addresses: Iterable[int], options: Any) -> Any:
        """Returns the outputs' addresses, which the caller owns."""
        borrowed = (ctypes.c_void_p * len(self._labels))(*addresses)
        owned = self._outputs_type()
        handle, pointer = self._model.get(), ctypes.byref(options)
        if session := self._session and self._session.get():
            options.session = session._as_parameter_
        check(self._run_natively(handle, pointer, borrowed, len(borrowed), owned, len(owned)))
        return owned
