"""Joins packages of one model each, and adds extra files."""

import contextlib
import json
import shutil
import zipfile
from collections.abc import Hashable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from .._errors import InvalidArgumentError

_MODEL = "data/aotinductor/model/"
_CONFIG = "weights_config.json"


def check_file_names(files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or str(path) != name or {"\\", "\0"} & {*name}:
            raise InvalidArgumentError(f"extra_files: {name!r} is not a plain relative path")
        if not isinstance(content, str | bytes):
            raise TypeError(f"extra_files: expected text or bytes for {name}")


def _root(archive: zipfile.ZipFile) -> str:
    """With its final slash. It is empty in PyTorch 2.6."""
    return next(name for name in archive.namelist() if "data/aotinductor/" in name).partition(
        "data/aotinductor/"
    )[0]


def add_extra_files(package: Path, files: Mapping[str, str | bytes]) -> None:
    with zipfile.ZipFile(package, "a") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(f"{_root(archive)}extra/{name}"), content)


def _copy(source: zipfile.ZipFile, name: str, target: zipfile.ZipFile, new_name: str) -> None:
    info = zipfile.ZipInfo(new_name)
    info.file_size = source.getinfo(name).file_size  # It decides whether the entry needs ZIP64.
    with source.open(name) as reader, target.open(info, "w") as writer:
        shutil.copyfileobj(reader, writer, 1 << 20)


def _content(archive: zipfile.ZipFile, name: str) -> Hashable:
    """Tells apart the storages in files that torch.save wrote."""
    with archive.open(name) as file, zipfile.ZipFile(file) as saved:
        return tuple((x.CRC, x.file_size) for x in saved.infolist() if "/data/" in x.filename)


def merge(drafts: Mapping[str, Path], module: Any, target: Path) -> None:
    """Writes one package with each draft's model, and one file for each storage of `module`."""
    tensors = dict(module.named_parameters(remove_duplicate=False))
    tensors |= dict(module.named_buffers(remove_duplicate=False))

    def identity(model: str, name: str) -> Hashable:
        with contextlib.suppress(KeyError, RuntimeError):  # A tensor subclass may have no storage.
            return tensors[name].untyped_storage().data_ptr()
        return (model, name) if name.startswith("_tensor_constant") else name

    stored: dict[Hashable, str] = {}
    with zipfile.ZipFile(target, "w") as merged:
        for index, (model, draft) in enumerate(drafts.items()):
            with zipfile.ZipFile(draft) as source:
                root = _root(source)
                folder = f"{root}data/aotinductor/{model}/"
                config = {}
                for name in source.namelist():
                    if name == root + _MODEL + _CONFIG:
                        config = json.loads(source.read(name))
                    elif name.startswith(root + _MODEL):
                        _copy(source, name, merged, folder + name.removeprefix(root + _MODEL))
                    elif index == 0 and not name.startswith(f"{root}data/weights/"):
                        _copy(source, name, merged, name)
                for name, entry in config.items():
                    file = f"{root}data/weights/{entry[0]}"
                    key = identity(model, name), _content(source, file)
                    if key not in stored:
                        stored[key] = f"weight_{len(stored)}"
                        _copy(source, file, merged, f"{root}data/weights/{stored[key]}")
                    entry[0] = stored[key]
                if root + _MODEL + _CONFIG in source.namelist():  # PyTorch needs an empty one too.
                    merged.writestr(zipfile.ZipInfo(folder + _CONFIG), json.dumps(config))
