"""Moves tensors between Python and DLPack without copying their elements."""

import array
import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _abi, _native


@dataclass(frozen=True)
class DType:
    """A dtype in each of its spellings.

    Attributes:
        name: PyTorch's, which is NumPy's too where that has it.
        number: The AotiDType.
        dlpack: The code, the bits and the lanes.
        in_numpy: Otherwise its elements are held as unsigned integers.
    """

    name: str
    number: int
    dlpack: tuple[int, int, int]
    in_numpy: bool = True

    @property
    def holder(self) -> "np.dtype[Any]":
        return np.dtype(self.name if self.in_numpy else f"uint{self.dlpack[1] * self.dlpack[2]}")


DTYPES = (
    DType("uint8", 0, (1, 8, 1)),
    DType("int8", 1, (0, 8, 1)),
    DType("int16", 2, (0, 16, 1)),
    DType("int32", 3, (0, 32, 1)),
    DType("int64", 4, (0, 64, 1)),
    DType("float16", 5, (2, 16, 1)),
    DType("float32", 6, (2, 32, 1)),
    DType("float64", 7, (2, 64, 1)),
    DType("complex32", 8, (5, 32, 1), False),
    DType("complex64", 9, (5, 64, 1)),
    DType("complex128", 10, (5, 128, 1)),
    DType("bool", 11, (6, 8, 1)),
    DType("bfloat16", 15, (4, 16, 1), False),
    DType("float8_e5m2", 23, (12, 8, 1), False),
    DType("float8_e4m3fn", 24, (10, 8, 1), False),
    DType("float8_e5m2fnuz", 25, (13, 8, 1), False),
    DType("float8_e4m3fnuz", 26, (11, 8, 1), False),
    DType("uint16", 27, (1, 16, 1)),
    DType("uint32", 28, (1, 32, 1)),
    DType("uint64", 29, (1, 64, 1)),
    DType("float8_e8m0fnu", 44, (14, 8, 1), False),
    DType("float4_e2m1fn_x2", 45, (17, 4, 2), False),
)
BY_NAME = {dtype.name: dtype for dtype in DTYPES}
BY_NUMBER = {dtype.number: dtype for dtype in DTYPES}
_BY_DLPACK = {dtype.dlpack: dtype for dtype in DTYPES}

CPU, CUDA = 1, 2
#: Tensors that have only the buffer protocol.
BUFFERS = memoryview | array.array
_VERSIONED = b"dltensor_versioned"
_Managed = _abi.DLManagedTensorVersioned

# Prototypes of our own: other modules set the types of the shared ones in ctypes.pythonapi.
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def description_in(capsule: Any) -> _abi.DLTensor:
    name = _capsule_name(capsule)
    offset = _Managed.dl_tensor.offset if name == _VERSIONED else 0
    return _abi.DLTensor.from_address(_capsule_pointer(capsule, name) + offset)


class Tensor:
    """A tensor whose dtype NumPy lacks, such as bfloat16. `torch.from_dlpack` and a model take it.

    Attributes:
        bits: The elements, as unsigned integers of their width.
        dtype: PyTorch's name for it.
    """

    def __init__(self, bits: np.ndarray, dtype: str) -> None:
        if dtype not in BY_NAME or bits.itemsize != BY_NAME[dtype].holder.itemsize:
            raise ValueError(f"an array of {bits.dtype} cannot hold elements of {dtype}")
        self.bits = bits
        self.dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each dimension."""
        return tuple(self.bits.shape)

    def __repr__(self) -> str:
        return f"Tensor({self.dtype}{list(self.shape)})"

    def __array__(self, *args: Any, **kwargs: Any) -> np.ndarray:
        raise TypeError(f"NumPy has no {self.dtype}; use .bits, or torch.from_dlpack")

    def __dlpack_device__(self) -> tuple[int, int]:
        return CPU, 0

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.bits.__dlpack__(**options)
        described = description_in(capsule)
        described.code, described.bits, described.lanes = BY_NAME[self.dtype].dlpack
        return capsule


def is_tensor(value: Any) -> bool:
    return hasattr(value, "__dlpack__") or isinstance(value, np.generic | BUFFERS)


def _export(tensor: Any, stream: int | None) -> Any:
    try:
        return tensor.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # A producer from before DLPack 1.0.
        return tensor.__dlpack__() if stream is None else tensor.__dlpack__(stream=stream)


def _exportable(value: Any) -> tuple[Any, bool]:
    """The same elements, for a value whose own export failed, and whether they are a copy."""
    if hasattr(value, "detach"):
        return value.detach().resolve_conj(), value.is_conj()
    if isinstance(value, BUFFERS):
        return np.asarray(value), False
    if not isinstance(value, np.ndarray | np.generic):
        return value, False
    dtype = BY_NAME.get(value.dtype.name)
    if dtype is not None and not dtype.in_numpy:  # From ml_dtypes.
        bits = np.asarray(value).view(dtype.holder)
        return Tensor(bits, dtype.name), isinstance(value, np.generic)
    return np.array(value, value.dtype.newbyteorder("=")), True


def borrow(value: Any, what: str, keep: list[Any], stream: int | None = None) -> int:
    """Returns a DLManagedTensorVersioned*, which is valid for as long as `keep` is.

    A tensor on a GPU is made ready on `stream`, in DLPack's numbering.
    """
    # PyTorch exports a lazily negated view without its sign.
    if is_copy := hasattr(value, "is_neg") and value.is_neg():
        value = value.resolve_neg()
    try:
        try:
            capsule = _export(value, stream)
        except (AttributeError, BufferError, RuntimeError):
            exportable, is_copied = _exportable(value)
            capsule = _export(exportable, stream)
            is_copy |= is_copied
    except (AttributeError, BufferError, RuntimeError) as error:
        reason = f": {error}" if is_tensor(value) else ""
        message = f"{what}: expected a NumPy array or a DLPack tensor, got {type(value).__name__}"
        raise TypeError(message + reason) from None
    keep.append(capsule)
    name = _capsule_name(capsule)
    address: int = _capsule_pointer(capsule, name)
    if name == _VERSIONED and not is_copy:
        return address
    # A write to a copy would be lost.
    flags = _abi.DLPACK_READ_ONLY if is_copy else 0
    keep.append(_Managed(major=1, flags=flags, dl_tensor=description_in(capsule)))
    return ctypes.addressof(keep[-1])


def bits_in(memory: _native.Memory) -> Tensor:
    """Whatever its dtype and its device."""
    return Tensor(np.asarray(memory), _BY_DLPACK[memory.dtype].name)


def typed(memory: _native.Memory) -> Any:
    """An array, or else a Tensor."""
    tensor = bits_in(memory)
    return tensor.bits if BY_NAME[tensor.dtype].in_numpy else tensor


def converter_for(kind: type) -> Callable[[Any], Any] | None:
    """The `from_dlpack` of the library that a class is from, unless that is NumPy or this one."""
    if issubclass(kind, np.ndarray | np.generic | Tensor):
        return None
    for base in kind.__mro__:
        library = sys.modules.get(base.__module__.partition(".")[0])
        if converter := getattr(library, "from_dlpack", None):
            return converter
    return None
