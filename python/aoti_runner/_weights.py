"""A model's weights, by their PyTorch names."""

import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import _abi, _cuda, _native, _tensors
from ._errors import Error, check
from ._native import Handle


@dataclass(frozen=True)
class WeightInfo:
    """Describes a weight.

    Attributes:
        is_state: Whether runs may write to it, so that each session has a copy of its own.
    """

    dtype: str
    shape: tuple[int, ...]
    is_state: bool = False


def read_infos(model: Handle) -> dict[str, WeightInfo]:
    infos: dict[str, WeightInfo] = {}
    for index in itertools.count():
        if not (found := _abi.model_weight(model, index)):
            break
        weight = found.contents
        shape = tuple(weight.sizes[axis] for axis in range(weight.rank))
        dtype = _tensors.BY_NUMBER[weight.dtype].name
        infos[_abi.text(weight.name)] = WeightInfo(dtype, shape, bool(weight.is_state))
    return infos


class WeightArguments:
    """The context of a call that takes weights. If it ends well, the library owns the lent ones.

    Attributes:
        entries: An array of AotiWeightValue.
    """

    def __init__(self, values: Mapping[str, Any], lend: bool) -> None:
        self._kept: dict[int, Any] = {}
        self._lend = lend
        entries = []
        for name, value in values.items():
            with _cuda.Call([value], None) as call:
                address = call.borrow(value, f"weight {name}")
            own = _abi.DLManagedTensorVersioned.from_buffer_copy(
                _abi.DLManagedTensorVersioned.from_address(address)
            )
            own.deleter = _native.END_LOAN
            self._kept[ctypes.addressof(own)] = own, call
            entries.append(_abi.AotiWeightValue(_abi.c_string(name), ctypes.addressof(own)))
        self.entries = (_abi.AotiWeightValue * len(entries))(*entries)

    def __enter__(self) -> "WeightArguments":
        if self._lend:
            _native.loans.update(self._kept)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        # After any other exception, the library may have taken them all the same.
        for address in self._kept if isinstance(error, Error) else ():
            _native.loans.pop(address, None)


class Weights(Mapping[str, Any]):
    """Maps each name to a copy of that weight.

    Attributes:
        info: A `WeightInfo` for each, which costs no copy.
    """

    def __init__(
        self, get_model: Callable[[], Handle], note_replaced: Callable[[Iterable[str]], None]
    ) -> None:
        self._note_replaced = note_replaced
        self._get_model = get_model
        self.info = read_infos(get_model())

    def __iter__(self) -> Iterator[str]:
        return iter(self.info)

    def __len__(self) -> int:
        return len(self.info)

    def __contains__(self, name: object) -> bool:
        return name in self.info

    def __getitem__(self, name: str) -> Any:
        if name not in self.info:
            raise KeyError(name)
        return self.read([name])[name]

    def read(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """Copies the weights with these `names`, or all, from one moment between updates."""
        wanted = list(self.info if names is None else names)
        c_names = (ctypes.c_char_p * len(wanted))(*map(_abi.c_string, wanted))
        values: Any = (ctypes.c_void_p * len(wanted))()
        check(_abi.model_read_weights(self._get_model(), c_names, len(wanted), values))
        return dict(
            zip(wanted, [_tensors.typed(_native.Memory(value)) for value in values], strict=True)
        )

    def update(
        self, values: Mapping[str, Any], *, ignore_unknown: bool = False, lend: bool = False
    ) -> None:
        """Replaces these weights with copies, atomically: each run sees all of them or none.

        Args:
            values: A tensor for each name, with the weight's dtype and shape.
            ignore_unknown: Skip a name that the model does not have, where that is safe.
            lend: Use the tensors' memory, and not a copy. They need the strides that the model was
                compiled with, are kept alive while it has them, and must not change during a run.
        """
        flags = ignore_unknown * _abi.UPDATE_IGNORE_UNKNOWN | lend * _abi.UPDATE_LEND
        self._note_replaced(values)
        with WeightArguments(values, lend) as given:
            model, count = self._get_model(), len(given.entries)
            check(_abi.model_update_weights(model, given.entries, count, flags))
