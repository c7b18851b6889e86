"""A recorded call of an operator, and the variants that are derived from one."""

import ctypes
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import torch


def storage_bytes(tensor: torch.Tensor) -> bytes:
    storage = tensor.untyped_storage()
    return ctypes.string_at(storage.data_ptr(), storage.nbytes())


def tensor_from_bytes(
    data: bytes, dtype: torch.dtype, sizes: Any, strides: Any, offset: int
) -> torch.Tensor:
    flat = torch.empty(len(data) // dtype.itemsize, dtype=dtype)
    ctypes.memmove(flat.data_ptr(), data, flat.nbytes)
    return flat.as_strided(sizes, strides, offset)


def tensor_parts(tensor: torch.Tensor) -> tuple[Any, ...]:
    """The arguments with which tensor_from_bytes makes a copy of `tensor`."""
    geometry = tuple(tensor.shape), tensor.stride(), tensor.storage_offset()
    return storage_bytes(tensor), tensor.dtype, *geometry


def exact_copy(tensor: torch.Tensor) -> torch.Tensor:
    """Unlike clone(), keeps any strides and the offset."""
    return tensor_from_bytes(*tensor_parts(tensor.resolve_conj().resolve_neg()))


def with_gaps(tensor: torch.Tensor) -> torch.Tensor:
    """The same values at every second element of a buffer, from an offset."""
    padded = torch.ones(*tensor.shape, 2, dtype=tensor.dtype)
    return padded[..., 1].copy_(tensor)


def permuted(tensor: torch.Tensor) -> torch.Tensor:
    """The same values, dense: channels last for images and volumes, otherwise column-major."""
    dims = range(tensor.dim())
    order = [0, *dims[2:], 1] if tensor.dim() in (4, 5) else dims[::-1]
    return torch.empty_permuted(tensor.shape, list(order), dtype=tensor.dtype).copy_(tensor)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def describe(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        strided = not value.is_mkldnn and not value.is_contiguous()
        return f"{dtype_name(value.dtype)}{list(value.shape)}{value.stride() if strided else ''}"
    if isinstance(value, list):
        return f"[{', '.join(map(describe, value))}]"
    return repr(value)


@dataclasses.dataclass(frozen=True)
class Call:
    """Every argument by name, in the schema's order, without the outputs of an `out` overload."""

    arguments: dict[str, Any]
    # Whether to try other memory layouts of its tensors too.
    any_layout: bool = True

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def __str__(self) -> str:
        given = ((name, value) for name, value in self.arguments.items() if value is not None)
        return ", ".join(f"{name}={describe(value)}" for name, value in given)

    def apply(self, op: Any) -> Any:
        """Calls an operator of PyTorch with these arguments."""
        positional = [self[x.name] for x in op._schema.arguments if not x.kwarg_only]
        keywords = {x.name: self[x.name] for x in op._schema.arguments if x.kwarg_only}
        return op(*positional, **keywords)

    def tensors(self) -> list[torch.Tensor]:
        return [x for x in leaves(list(self.arguments.values())) if isinstance(x, torch.Tensor)]

    def dtype(self) -> torch.dtype:
        """What the call is counted under: the dtype of its first tensor, or the one it asks for."""
        tensors = self.tensors()
        return tensors[0].dtype if tensors else self.arguments.get("dtype") or torch.float32

    def map(self, function: Callable[[torch.Tensor], torch.Tensor]) -> "Call":
        """Applies `function` to each strided tensor."""

        def apply(value: Any) -> Any:
            if isinstance(value, list):
                return [apply(item) for item in value]
            if isinstance(value, torch.Tensor) and not value.is_mkldnn:
                return function(value)
            return value

        return self.replace({name: apply(value) for name, value in self.arguments.items()})

    def replace(self, arguments: dict[str, Any]) -> "Call":
        return Call(self.arguments | arguments, self.any_layout)

    def other_layouts(self) -> Iterator["Call"]:
        rank = max((tensor.dim() for tensor in self.tensors()), default=0)
        if self.any_layout and rank > 0:
            yield self.map(with_gaps)
        if self.any_layout and rank > 1:
            yield self.map(permuted)
