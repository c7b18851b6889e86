"""Runs a loaded model."""

import json
import time
from collections.abc import Sequence
from typing import Any

from . import _abi, _cuda, _native
from ._arguments import Arguments
from ._cancellation import Cancellation
from ._errors import InvalidArgumentError
from ._handles import Closable
from ._options import checked_integer, nanoseconds
from ._pytree import Tree
from ._signature import read_signature
from ._weights import read_infos

_SLOW_SECONDS = 0.2


class Runner:
    """Something to call: a `Model`, or one as a `Session` runs it.

    Attributes:
        signature: What it takes and returns.
    """

    def __init__(self, handle: _native.Handle) -> None:
        self._model = Closable(handle, "model")
        self._session: Closable | None = None
        raw = _abi.model_signature(handle).contents
        self.signature = read_signature(raw)
        self._is_on_gpu = self.signature.device != "cpu"
        self._has_state = any(each.is_state for each in read_infos(handle).values())
        self._is_slow = True  # As far as the last run tells.
        self._labels = tuple(f"input {each.name}" for each in self.signature.inputs)
        infos = [raw.inputs[i].contents for i in range(raw.num_inputs)]
        places = [(each.min_leaf, each.max_leaf) for each in infos]
        contract = json.loads(raw.contract) if raw.contract else None
        self._arguments = Arguments(raw.input_spec, places, contract)
        results = Tree.parse(raw.output_spec, contract and contract["call"].get("named_tuples"))
        if results is None or results.count_leaves() > raw.num_outputs:
            results = Tree("builtins.list", (Tree(),) * raw.num_outputs)
        # New values of parameters that the model mutates come before its results.
        self._nested = results.builder(first=raw.num_outputs - results.count_leaves())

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
        if kwargs or len(args) != self._arguments.num_flat:
            return self._nested(self._run(self._arguments.tensors(args, kwargs), None))
        return self._nested(self._run(args, None))

    def run(
        self,
        inputs: Sequence[Any],
        *,
        threads: int | None = None,
        seed: int | None = None,
        stream: Any = None,
        timeout: float | None = None,
        cancellation: Cancellation | None = None,
    ) -> list[Any]:
        """Runs it on flat lists of tensors, in the order of the signature.

        Args:
            inputs: They are borrowed for the call. The outputs are yours, and outlive the model.
            threads: For this run. The default is the scope's count, or else the load's.
            seed: Seeds the model's random numbers again before this run.
            stream: For a CUDA model: PyTorch's or CuPy's stream, or a cudaStream_t as a number.
            timeout: Seconds, with those of a wait for its turn. Once they have passed, the run
                raises `RunTimeoutError` at its next operator or parallel region.
            cancellation: Lets another thread stop the run in the same way.
        """
        if len(inputs) != len(self._labels):
            raise TypeError(f"the model takes {self.signature}, and got {len(inputs)} tensors")
        if stream is not None and not self._is_on_gpu:
            raise InvalidArgumentError("a CPU model takes no stream")
        if cancellation is not None and not isinstance(cancellation, Cancellation):
            raise TypeError(f"expected a Cancellation, got {type(cancellation).__name__}")
        options = (
            0 if threads is None else checked_integer("threads", threads),
            None if seed is None else checked_integer("seed", seed, bits=64),
            0 if timeout is None else nanoseconds(timeout),
            None if cancellation is None else cancellation._handle,
        )
        return self._run(inputs, options, stream)

    def _run(
        self, inputs: Sequence[Any], options: "_native.RunOptions | None", stream: Any = None
    ) -> list[Any]:
        if self._session is not None:
            return self._invoke(self._session.handle, options, inputs, True, stream)
        if not self._has_state:
            return self._invoke(None, options, inputs, True, stream)
        # To be stopped, this run must first copy the state. That is worth it only for a long one.
        start = time.monotonic()
        outputs = self._invoke(None, options, inputs, self._is_slow, stream)
        self._is_slow = time.monotonic() - start > _SLOW_SECONDS
        return outputs

    def _invoke(
        self, session: Any, options: Any, inputs: Sequence[Any], interruptible: bool, stream: Any
    ) -> list[Any]:
        model = self._model.handle
        if not self._is_on_gpu:
            return _native.run(model, session, options, inputs, interruptible, self._labels)
        with _cuda.Call(inputs, stream) as call:
            addresses = list(map(call.borrow, inputs, self._labels))
            # It only enqueues its work.
            outputs = _native.run_described(model, session, options, addresses, False, call.stream)
            return call.adopt(outputs)
