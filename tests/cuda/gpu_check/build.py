"""Compiles the op library, libtorch's peer and the models, with this machine's PyTorch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
import torch._inductor
from torch.utils import cpp_extension

from . import models

_HERE = Path(__file__).parent
_CXX = os.environ.get("CXX", "g++")
_PEER_DTYPES = {torch.float32: "F32", torch.int64: "I64"}


def torch_flags() -> list[str]:
    """To compile against libtorch and to link it, be it from pip or from conda."""
    headers = [*cpp_extension.include_paths(), f"{sys.prefix}/include"]
    folders = [*cpp_extension.library_paths(), f"{sys.prefix}/lib"]
    return [*(f"-I{each}" for each in headers), *(f"-L{each}" for each in folders)]


def _link_flags(*libraries: str) -> list[str]:
    rpaths = [f"-rpath={flag[2:]}" for flag in torch_flags() if flag.startswith("-L")]
    # A linker may not find what libtorch itself needs, though the loader does.
    words = [
        *rpaths,
        "--allow-shlib-undefined",
        "--no-as-needed",
        *(f"-l{name}" for name in libraries),
    ]
    return [part for word in words for part in ("-Xlinker", word)]


def op_library(device: str, output: Path) -> None:
    if device == "cuda":
        nvcc = shutil.which("nvcc") or f"{cpp_extension.CUDA_HOME}/bin/nvcc"
        major, minor = torch.cuda.get_device_capability()
        compiler = [
            nvcc,
            "-ccbin",
            _CXX,
            f"-arch=sm_{major}{minor}",
            "-DUSE_CUDA",
            "-Xcompiler=-fPIC",
        ]
    else:
        compiler = [_CXX, "-fPIC", "-xc++"]
    flags = ["-std=c++20", "-O2", "-shared", *torch_flags(), *_link_flags("torch")]
    subprocess.run([*compiler, _HERE / "softcap_stable.cu", *flags, "-o", output], check=True)


def peer(output: Path) -> None:
    flags = ["-std=c++20", "-O2", *torch_flags(), *_link_flags("torch", "torch_cpu", "c10", "dl")]
    subprocess.run([_CXX, _HERE / "libtorch_peer.cc", *flags, "-o", output], check=True)


def model(
    name: str, device: str, small: bool, ops: Path | None, folder: Path
) -> tuple[float, list[str]]:
    """Writes model.pt2, its inputs, and what eager PyTorch gives for them on the CPU.

    Returns:
        The tolerance, and the peer's description of each input in inputs.bin.
    """
    if ops:
        models.load_softcap(ops)
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    example = models.MODELS[name](small)
    module = example.module.eval()
    folder.mkdir()
    np.savez(folder / "expected.npz", output0=module(*example.inputs).numpy())
    np.savez(
        folder / "inputs.npz", **{f"input{i}": x.numpy() for i, x in enumerate(example.inputs)}
    )
    described = []
    with (folder / "inputs.bin").open("wb") as file:
        for x in example.inputs:
            described.append(" ".join(map(str, [_PEER_DTYPES[x.dtype], file.tell(), *x.shape])))
            file.write(x.numpy().tobytes())

    program = torch.export.export(module.to(device), tuple(x.to(device) for x in example.inputs))
    # Without the first, conda-forge's PyTorch emits scalar kernels for the CPU.
    configs = {"cpp.vec_isa_ok": True}
    torch._inductor.aoti_compile_and_package(
        program, package_path=str(folder / "model.pt2"), inductor_configs=configs
    )
    return example.tolerance, described
