"""What a package holds for its user: metadata and extra files."""

import ctypes
import os
from collections.abc import Callable, Iterator, Mapping

from . import _abi
from ._errors import check
from ._native import Handle


def read_metadata(handle: Handle) -> dict[str, str]:
    metadata = {}
    for key in _abi.listed(_abi.model_metadata_key, handle):
        size = ctypes.c_size_t()
        if address := _abi.model_metadata(handle, key, ctypes.byref(size)):
            metadata[_abi.text(key)] = _abi.text(ctypes.string_at(address, size.value))
    return metadata


class Files(Mapping[str, bytes]):
    """A package's extra files, by name."""

    def __init__(self, open_handle: Callable[[], Handle]) -> None:
        self._open_handle = open_handle
        self._names = list(map(os.fsdecode, _abi.listed(_abi.model_file_name, open_handle())))

    def __getitem__(self, name: str) -> bytes:
        if name not in self:
            raise KeyError(name)
        handle, address, size = self._open_handle(), ctypes.c_void_p(), ctypes.c_size_t()
        outputs = ctypes.byref(address), ctypes.byref(size)
        check(_abi.model_file(handle, _abi.c_string(name), *outputs))
        return ctypes.string_at(address, size.value)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<extra files {self._names}>"
