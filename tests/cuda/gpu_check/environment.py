"""Tells Inductor's compiler and our programs where the CUDA that PyTorch uses is."""

import ctypes
import importlib.util
import os
import re
import shutil
from pathlib import Path

import torch


def _prepend(variable: str, *folders: Path) -> None:
    parts = [*map(str, folders), *os.environ.get(variable, "").split(":")]
    os.environ[variable] = ":".join(dict.fromkeys(filter(None, parts)))


def _loaded_libraries() -> dict[str, Path]:
    """NVIDIA's that this process has, by the names that a linker looks for."""
    found = re.findall(
        r"(/\S+/(lib(?:cuda|cudart|cublas|cudnn)\.so)\S*)", Path("/proc/self/maps").read_text()
    )
    return {name: Path(path) for path, name in found}


def find_cuda_home(runtime: Path) -> Path:
    """A toolkit, or else the folder of the CUDA runtime that came with PyTorch."""
    nvcc = shutil.which("nvcc")
    homes = [
        os.environ.get("CUDA_HOME"),
        nvcc and Path(nvcc).resolve().parents[1],
        "/usr/local/cuda",
    ]
    toolkits = (Path(x) for x in homes if x and Path(x, "include/cuda_runtime.h").exists())
    return next(toolkits, runtime.parents[1])


def prepare(work: Path) -> None:
    """Sets the variables, which each step's process inherits."""
    torch.cuda.init()
    ctypes.CDLL("libcuda.so.1")
    libraries = _loaded_libraries()
    os.environ["CUDA_HOME"] = str(find_cuda_home(libraries["libcudart.so"]))
    # Wheels and containers leave out the names without a version.
    links = work / "links"
    links.mkdir(exist_ok=True)
    for name, path in libraries.items():
        (links / name).unlink(missing_ok=True)
        (links / name).symlink_to(path)
    _prepend("LIBRARY_PATH", links)
    # Both sides then use the same cuBLAS and cuDNN. The driver's folder may hold others.
    del libraries["libcuda.so"]
    _prepend("LD_LIBRARY_PATH", *(path.parent for path in libraries.values()))
    # The runtime's wheel lacks the compiler's own headers, which Triton's has.
    triton = importlib.util.find_spec("triton")
    if triton and triton.origin and not Path(os.environ["CUDA_HOME"], "include/crt").exists():
        _prepend("CPLUS_INCLUDE_PATH", Path(triton.origin).parent / "backends/nvidia/include")
