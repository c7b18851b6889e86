"""Where loaded models came from, which is what a pickle holds of them."""

import copy
import functools
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ._errors import BadFormatError
from ._handles import Closable
from ._ops import Ops
from ._weights import Weights

Loader = Callable[[SimpleNamespace, bool], dict[str, Any]]


def _files(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def _stamp(path: Path) -> list[tuple[int, ...]]:
    """Quick, but only for this machine's copy."""
    return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in map(os.stat, _files(path))]


def _checksum(path: Path) -> int:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return zlib.crc32(repr([entry.CRC for entry in archive.infolist()]).encode())
    total = 0
    for name in _files(path):
        with name.open("rb") as file:
            for block in iter(functools.partial(file.read, 1 << 20), b""):
                total = zlib.crc32(block, total)
    return total


class Origin:
    """One load. It is unpickled as the models of another, in a dict by name.

    Attributes:
        models: The handle of each.
    """

    def __init__(self, load: Loader, given: SimpleNamespace, whole: bool, ops: Ops) -> None:
        """`given` has the arguments of `load`. Make this before the file is read."""
        self.models: list[Closable] = []
        self._load, self._whole = load, whole
        self._replaced = set(given.weights or ())
        self._given = copy.copy(given)
        vars(self._given).update(weights=None, lend_weights=False, libtorch=None, ops=ops._recipe())
        for name in ("source", "nodes", "tuning"):
            path = getattr(given, name)
            is_path = isinstance(path, str | os.PathLike)
            setattr(self._given, name, Path(os.fsdecode(path)).absolute() if is_path else None)
        self._stamp = self._current_stamp()

    def note_replaced(self, names: Iterable[str]) -> None:
        """These weights are no longer the file's."""
        self._replaced.update(names)

    def _current_stamp(self) -> Any:
        try:
            return self._given.source and _stamp(self._given.source)
        except (OSError, ValueError):
            return None  # A load says what is wrong.

    @functools.cached_property
    def _checksum(self) -> int:
        return _checksum(self._given.source)

    def __reduce__(self) -> Any:
        source = self._given.source
        if source is None:
            raise TypeError("a model is pickled by its path, and this one was loaded from memory")
        if not self._stamp or self._stamp != self._current_stamp():
            raise TypeError(f"a model is pickled by its path, and {source} has changed or gone")
        given = copy.copy(self._given)
        if replaced := set(self._replaced):
            weights = Weights(
                next(filter(None, self.models), self.models[0]).get, self.note_replaced
            )
            given.weights = weights.read(sorted(replaced & weights.keys()))
        return _load_again, (self._load, given, self._whole, self._checksum)


def _load_again(load: Loader, given: SimpleNamespace, whole: bool, checksum: int) -> dict[str, Any]:
    given.ops = Ops._from_recipe(*given.ops)
    models = load(given, whole)
    if _checksum(given.source) != checksum:
        raise BadFormatError(f"{given.source} is no longer the model that was pickled")
    return models
