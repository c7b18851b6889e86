"""A model's weights, by their PyTorch names."""

import ctypes
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import _abi, _cuda, _tensors
from ._errors import check


@dataclass(frozen=True)
class WeightInfo:
    dtype: str
    shape: tuple[int, ...]


def weight_values(values: Mapping[str, Any], keep: list[Any]) -> Any:
    """An array of AotiWeightValue, which is valid for as long as `keep` is."""
    entries = []
    for name, value in values.items():
        with _cuda.Call([value], None) as call:
            keep.append(call)
            entries.append(
                _abi.AotiWeightValue(_abi.c_string(name), call.borrow(value, f"weight {name}"))
            )
    return (_abi.AotiWeightValue * len(entries))(*entries)


class Weights(Mapping[str, Any]):
    """Maps each name to a copy of that weight.

    Attributes:
        info: The dtype and shape of each, which cost no copy.
    """

    def __init__(self, get_model: Callable[[], _abi.Handle]) -> None:
        self._get_model = get_model
        model = get_model()
        self.info: dict[str, WeightInfo] = {}
        for index in itertools.count():
            if not (found := _abi.model_weight(model, index)):
                break
            weight = found.contents
            shape = tuple(weight.sizes[axis] for axis in range(weight.rank))
            dtype = _tensors.BY_NUMBER[weight.dtype].name
            self.info[_abi.text(weight.name)] = WeightInfo(dtype, shape)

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
        return dict(zip(wanted, [_tensors.adopt(value) for value in values], strict=True))

    def update(self, values: Mapping[str, Any], *, ignore_unknown: bool = False) -> None:
        """Replaces these weights with copies, atomically: each run sees all of them or none.

        Args:
            values: A tensor for each name, with the weight's dtype and shape.
            ignore_unknown: Skip a name that the model does not have, where that is safe.
        """
        keep: list[Any] = []
        flags = _abi.UPDATE_IGNORE_UNKNOWN if ignore_unknown else 0
        entries = weight_values(values, keep)
        check(_abi.model_update_weights(self._get_model(), entries, len(entries), flags))
