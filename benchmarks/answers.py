"""Compares a peer's outputs with eager PyTorch's, by the rule of `aoti run --expect`."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

TOLERANCE = 2e-4  # Of an output's largest magnitude.


class WrongAnswerError(Exception):
    pass


def compare(runtime: str, found: bytes, expected_path: Path, tolerance: float) -> None:
    """Raises unless `found` holds the elements of the file's outputs, one output after another."""
    tensors = load_file(expected_path)
    size = sum(tensor.nbytes for tensor in tensors.values())
    if len(found) != size:
        raise WrongAnswerError(
            f"{runtime}: expected the {size} bytes of {expected_path}, found {len(found)}"
        )
    offset = 0
    for index in range(len(tensors)):
        expected = tensors[f"output{index}"].ravel()
        actual = np.frombuffer(found, expected.dtype, expected.size, offset)
        offset += expected.nbytes
        error = np.abs(actual - expected).max() / np.abs(expected).max()
        if not error <= tolerance:  # Also for a NaN.
            raise WrongAnswerError(
                f"{runtime}: output {index} differs from {expected_path} by {error:.1e} of its "
                f"largest value; expected at most {tolerance:.0e}"
            )
