"""Programs built from the released headers, run on today's library."""

import json
import math
import os
import struct
import subprocess
from pathlib import Path

from abi_check.suite.project import SUITE, Argument, Project, headers_in

FIXTURE = "op_scale"
SIZED_STRUCTS = ("AotiLoadOptions", "AotiRunOptions", "AotiOpDefinition", "AotiPlugin")


def _build(project: Project, name: str, *options: Argument) -> Path:
    source = SUITE / "clients" / name
    frozen = project.baseline / "include"
    compiler, standard = ("gcc", "c11") if source.suffix == ".c" else ("g++", "c++17")
    command = [project.gnu(compiler), f"-std={standard}", "-I", frozen, source, *options]
    # Searched last, so that it supplies only DLPack.
    command += ["-idirafter", project.dlpack.parent]
    return project.compile(*command, reads=[source, *headers_in(frozen, source.parent)])


def _tensor_bytes(path: Path, name: str) -> bytes:
    """Reads a tensor from a safetensors file."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    begin, end = json.loads(data[8:start])[name]["data_offsets"]
    return data[start + begin : start + end]


def _run(project: Project, client: str, sizes: dict[str, str]) -> str | None:
    """Runs the fixture. Returns what went wrong, or None if the answer is eager PyTorch's."""
    lib = project.library.parent
    program = _build(project, client, "-L", lib, "-laoti", "-Wl,--allow-shlib-undefined")
    plugin = _build(project, "plugin.c", "-shared", "-fPIC")
    fixture = project.fixtures / FIXTURE
    done = subprocess.run(
        [program, fixture / "model.pt2", plugin],
        input=_tensor_bytes(fixture / "default.inputs.safetensors", "input0"),
        env=os.environ | sizes | {"LD_LIBRARY_PATH": str(lib)},
        capture_output=True,
        check=False,
    )
    if done.returncode != 0:
        return f"status {done.returncode}: {done.stderr.decode(errors='replace').strip()}"
    eager = _tensor_bytes(fixture / "default.outputs.safetensors", "output0")
    found, expected = ([x for (x,) in struct.iter_unpack("f", b)] for b in (done.stdout, eager))
    pairs = zip(found, expected, strict=False)
    if len(found) != len(expected) or not all(math.isclose(*p, abs_tol=1e-5) for p in pairs):
        return f"expected {expected}, found {found}"
    return None


def check_clients(project: Project) -> list[str]:
    failures = {client: _run(project, client, {}) for client in ("client.c", "client.cc")}
    return [f"{client}: {failure}" for client, failure in failures.items() if failure]


def check_sized_structs(project: Project) -> list[str]:
    problems = []
    for name in SIZED_STRUCTS:
        # What the refusal must mention, for each size of clients/resize.h. None: it must work.
        refusals = {
            # Its last field is one that a plugin cannot do without.
            "shorter": "define_ops" if name == "AotiPlugin" else None,
            "longer": None,
            "newer": f"{name} sets a field that is newer",
            "unset": f"{name}.struct_size",
        }
        for size, refusal in refusals.items():
            failure = _run(project, "client.c", {name: size})
            if refusal is None and failure:
                problems.append(f"{name}, {size}: {failure}")
            elif refusal and not (
                failure and failure.startswith("status 1:") and refusal in failure
            ):
                problems.append(
                    f"{name}, {size}: expected `{refusal}`, found {failure or 'success'}"
                )
    return problems
