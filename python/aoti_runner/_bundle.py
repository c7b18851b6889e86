"""A model with its ops, in a form that can be sent to a machine that shares no disk."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import UnsupportedError
from ._load import load
from ._model import Model
from ._ops import Ops, StrPath, as_ops


@dataclass(frozen=True, repr=False)
class Bundle:
    """Holds bytes, not paths. Ray pickles it, Python ops included."""

    package: bytes
    libraries: list[tuple[str, bytes]]
    functions: dict[str, tuple[Callable[..., Any], str]]
    libtorch: str | None  # Each machine must have its own there.
    tuning: bytes | None
    options: dict[str, Any]

    @staticmethod
    def read(path: StrPath, **load_options: Any) -> "Bundle":
        """Takes the arguments of `load`."""
        source = Path(path)
        if source.suffix == ".so" or load_options.get("nodes"):
            raise UnsupportedError(
                f"{source}: a cluster needs the .pt2 package, not a bare library"
            )
        ops = as_ops(load_options.pop("ops", None), load_options.pop("libtorch", None))
        tuning = load_options.pop("tuning", None)
        return Bundle(
            _zipped(source) if source.is_dir() else source.read_bytes(),
            [(library.name, library.read_bytes()) for library in map(Path, ops.libraries)],
            dict(ops.functions),
            ops.libtorch,
            Path(tuning).read_bytes() if tuning else None,
            {"label": source.name, **load_options},
        )

    def load(self) -> Model:
        # What is loaded stays mapped after its file is gone.
        with tempfile.TemporaryDirectory(prefix="aoti-") as scratch:

            def write(index: int, name: str, content: bytes) -> Path:
                file = Path(scratch, str(index), name)
                file.parent.mkdir()
                file.write_bytes(content)
                return file

            files = [write(index, *library) for index, library in enumerate(self.libraries)]
            ops = Ops._from_recipe(files, self.functions, self.libtorch)
            tuning = write(-1, "tuning", self.tuning) if self.tuning else None
            return load(self.package, ops=ops, tuning=tuning, **self.options)


def _zipped(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder))
    return buffer.getvalue()
