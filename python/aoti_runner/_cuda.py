"""Tensors on a GPU, and the streams that they are used on."""

import contextlib
import ctypes
import operator
import re
import sys
from collections.abc import Sequence
from typing import Any

from . import _abi, _native, _tensors
from ._errors import InvalidArgumentError, check

# DLPack's number for the default stream. CUDA takes it for that stream too.
_DEFAULT_STREAM = 1


def device_name(device: _abi.DLDevice) -> str:
    return f"cuda:{device.device_id}" if device.device_type == _tensors.CUDA else "cpu"


class CudaTensor:
    """A tensor on a GPU. A model takes it, and so do `torch.from_dlpack` and `cupy.from_dlpack`.

    Attributes:
        dtype: PyTorch's name for it.
        shape: Its sizes.
        device: "cuda:N".
    """

    def __init__(self, memory: _native.Memory, stream: Any) -> None:
        """`memory` is ready on `stream`."""
        memory.keep(stream)  # CuPy destroys a stream that nothing refers to.
        self._memory = memory
        self._device = _abi.DLDevice(*memory.device)
        self._stream = stream
        # NumPy keeps the memory alive and exports it. It must never be asked to read it.
        self._exporter = _tensors.bits_in(memory)
        self.dtype = self._exporter.dtype
        self.shape = self._exporter.shape
        self.device = device_name(self._device)

    def __repr__(self) -> str:
        return f"CudaTensor({self.dtype}{list(self.shape)}, {self.device})"

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"the tensor is on {self.device}; use aoti_runner.copy_to(tensor, 'cpu')")

    def __reduce__(self) -> Any:
        raise TypeError("a tensor on a GPU cannot be copied or pickled; use aoti_runner.copy_to")

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device.device_type, self._device.device_id

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("use aoti_runner.copy_to for a copy")
        own = _stream_handle(self._stream)
        if stream != -1 and (stream or _DEFAULT_STREAM) != (own or _DEFAULT_STREAM):
            check(_abi.synchronize(self._device, own))
            # Once freed, the memory serves its own stream at once, so the other must be done.
            self._memory.wait_before_freeing()
        capsule = self._exporter.__dlpack__(**({"max_version": max_version} if max_version else {}))
        described = _tensors.description_in(capsule)
        described.device_type, described.device_id = self.__dlpack_device__()
        return capsule


def _is_on_gpu(tensor: Any) -> bool:
    return hasattr(tensor, "__dlpack_device__") and tensor.__dlpack_device__()[0] == _tensors.CUDA


def _stream_handle(stream: Any) -> int:
    """Takes a cudaStream_t as a number, or a stream of PyTorch's or CuPy's."""
    for attribute in ("cuda_stream", "ptr"):
        stream = getattr(stream, attribute, stream)
    handle = operator.index(stream)
    if not 0 <= handle < 2**64:
        raise InvalidArgumentError(f"stream is out of range: {handle}")
    return handle


class Call(contextlib.ExitStack):
    """A call of the library that may involve a GPU, as the context to borrow and adopt tensors in.

    Attributes:
        stream: The cudaStream_t that was asked for. By default it is the one that is current in the
            library of the first tensor on a GPU.
    """

    def __init__(self, tensors: Sequence[Any], stream: Any) -> None:
        super().__init__()
        self._keep: list[Any] = []
        if stream is not None:
            _stream_handle(stream)  # Refused before there is a context to leave.
        first = next(filter(_is_on_gpu, tensors), None)
        current = first._stream if isinstance(first, CudaTensor) else 0
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        # Each exports only tensors of its current device.
        if torch and isinstance(first, torch.Tensor):
            self.enter_context(torch.cuda.device(first.device))
            current = torch.cuda.current_stream()
        elif cupy and isinstance(first, cupy.ndarray):
            self.enter_context(first.device)
            current = cupy.cuda.get_current_stream()
        self._stream = current if stream is None else stream
        self.stream = _stream_handle(self._stream)
        # Any other kind of stream, if it is not the current one, is waited for as outputs convert.
        self._torch = torch if torch and isinstance(stream, torch.cuda.Stream) else None
        is_foreign = first is not None and not isinstance(first, CudaTensor)
        self._convert = _tensors.converter_for(type(first)) if is_foreign else None

    def borrow(self, tensor: Any, what: str) -> int:
        if not _is_on_gpu(tensor):
            return _tensors.borrow(tensor, what, self._keep)
        if self._torch and isinstance(tensor, self._torch.Tensor):
            tensor.record_stream(self._stream)
        return _tensors.borrow(tensor, what, self._keep, stream=self.stream or _DEFAULT_STREAM)

    def adopt(self, outputs: Sequence[_native.Memory | None]) -> list[Any]:
        """Gives tensors of the first one's library."""
        tensors = [None if memory is None else self.adopt_as_own(memory) for memory in outputs]
        if not self._convert:
            return tensors
        if self._torch:
            self.enter_context(self._torch.cuda.stream(self._stream))
        return [None if tensor is None else self._convert(tensor) for tensor in tensors]

    def adopt_as_own(self, memory: _native.Memory) -> Any:
        is_on_gpu = memory.device[0] == _tensors.CUDA
        return CudaTensor(memory, self._stream) if is_on_gpu else _tensors.typed(memory)


def copy_to(tensor: Any, device: str, *, stream: Any = None) -> Any:
    """Copies a NumPy array or any DLPack tensor to "cpu", "cuda" or "cuda:N", and waits for that.

    Plain "cuda" is the thread's current device. The copy comes after the work that is on `stream`.

    Returns:
        A NumPy array, a `Tensor` if NumPy lacks the dtype, or a `CudaTensor`.
    """
    if not (named := re.fullmatch(r"cpu|cuda(?::(\d{1,4}))?", device)):
        raise InvalidArgumentError(f"device: expected cpu, cuda or cuda:N, got {device!r}")
    on_host = device == "cpu"
    target = _abi.DLDevice(
        *((_tensors.CPU, 0) if on_host else (_tensors.CUDA, int(named[1] or -1)))
    )
    address = ctypes.c_void_p()
    with Call([tensor], stream) as call:
        source = call.borrow(tensor, "the tensor")
        check(_abi.tensor_copy(source, target, call.stream, ctypes.byref(address)))
        return call.adopt_as_own(_native.Memory(address.value or 0))
