"""Runs a model on any number of rows: the first dimension of each input and output."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import InvalidArgumentError, UnsupportedError
from ._model import Model
from ._signature import Input
from ._tensors import BY_NAME, Tensor

Rows = list[np.ndarray]
Outputs = dict[str, np.ndarray]


class RowModel:
    """Splits and pads batches to the sizes that the model was compiled for.

    The model must treat its rows independently.

    Attributes:
        names: What callers know each input as.
    """

    def __init__(self, model: Model, names: Sequence[str] | None = None) -> None:
        self.model = model
        signature = model.signature
        if signature.incomplete_reason:
            raise UnsupportedError(f"batching needs a signature: {signature.incomplete_reason}")
        self.names = list(names or (each.name for each in signature.inputs))
        if not self.names or len(self.names) != len(signature.inputs):
            raise InvalidArgumentError(f"the names {self.names} do not fit the model, {signature}")
        batches = []
        for each in signature.inputs:
            if not each.dims or not BY_NAME[each.dtype or ""].in_numpy:
                raise UnsupportedError(
                    f"batching needs rows of a NumPy dtype, and cannot do {each}"
                )
            batches.append(each.dims[0])
        self._fewest = max(dim.min for dim in batches)
        self._most = min((dim.max for dim in batches if dim.max), default=None)

    def name_of(self, key: str) -> str | None:
        """The input that a column is for. "input0" also stands for the first, and so on."""
        numbered = {f"input{index}": name for index, name in enumerate(self.names)}
        return key if key in self.names else numbered.get(key)

    def convert(self, columns: Mapping[str, Any]) -> Rows:
        """Checks and casts arrays or nested lists. An error names the input."""
        rows: Rows = []
        keys = {self.name_of(key): key for key in sorted(columns, key=self.names.__contains__)}
        for name, wanted in zip(self.names, self.model.signature.inputs, strict=True):
            try:
                if name not in keys:
                    raise ValueError(f"it is missing, among {list(columns)}")
                rows.append(_cast(_as_array(columns[keys[name]]), wanted))
                if len(rows[-1]) != len(rows[0]):
                    raise ValueError(
                        f"it has {len(rows[-1])} rows, and {self.names[0]} {len(rows[0])}"
                    )
            except ValueError as error:
                raise InvalidArgumentError(f"input {name}: {error}") from None
        return rows

    def run(self, rows: Rows) -> Outputs:
        count = len(rows[0])
        step = self._most or count
        parts = [self._run_part([x[at : at + step] for x in rows]) for at in range(0, count, step)]
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def run_each(self, requests: Sequence[Rows]) -> list[Outputs | Exception]:
        """Runs those of one shape together. One that fails does not fail the others."""
        groups: dict[Any, list[int]] = {}
        for index, rows in enumerate(requests):
            groups.setdefault(tuple(x.shape[1:] for x in rows), []).append(index)
        answers: dict[int, Outputs | Exception] = {}
        for members in groups.values():
            group = self._run_together([requests[index] for index in members])
            answers.update(zip(members, group, strict=True))
        return [answers[index] for index in range(len(requests))]

    def _run_together(self, requests: Sequence[Rows]) -> list[Outputs | Exception]:
        try:
            outputs = self.run([np.concatenate(column) for column in zip(*requests, strict=True)])
        except Exception as error:
            if len(requests) == 1:
                return [error]
            half = len(requests) // 2
            return self._run_together(requests[:half]) + self._run_together(requests[half:])
        ends = np.cumsum([len(rows[0]) for rows in requests])
        return [
            {name: output[end - len(rows[0]) : end] for name, output in outputs.items()}
            for rows, end in zip(requests, ends, strict=True)
        ]

    def _run_part(self, rows: Rows) -> Outputs:
        count = len(rows[0])
        if count < self._fewest:
            # With a real row: zeros could be a divisor or an empty mask.
            rows = [x[np.minimum(np.arange(self._fewest), count - 1)] for x in rows]
        outputs = {}
        for name, output in zip(self.model.signature.outputs, self.model.run(rows), strict=True):
            if output is None:
                continue
            if output.shape[:1] != (len(rows[0]),):
                shape = list(output.shape)
                raise UnsupportedError(f"output {name} is {shape}, with no row for each input row")
            outputs[name] = _as_numpy(output, name)[:count]
        return outputs


def _as_array(value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
        if array.dtype == object and array.ndim == 1:  # As a column of lists is held.
            array = np.asarray(array.tolist())
    except ValueError:
        raise ValueError("its lists differ in length") from None
    if array.dtype.kind not in "biufc":
        raise ValueError("expected only numbers")
    return array


def _cast(array: np.ndarray, wanted: Input) -> np.ndarray:
    dims, dtype = wanted.dims or (), np.dtype(wanted.dtype)
    if (
        array.ndim != len(dims)
        or len(array) == 0
        or not all(dim.admits(size) for dim, size in zip(dims[1:], array.shape[1:], strict=True))
    ):
        expected = ", ".join(["rows", *map(str, dims[1:])])
        raise ValueError(f"expected the shape [{expected}], got {list(array.shape)}")
    with np.errstate(all="ignore"):
        if array.dtype.kind == "c" and dtype.kind != "c":
            raise ValueError(f"expected {dtype}, got complex numbers")
        cast = array.astype(dtype, copy=False)
    if cast is array:  # Ray's batches are read-only, and a model may write to its inputs.
        return cast if cast.flags.writeable else cast.copy()
    fits = np.isfinite(cast) == np.isfinite(array) if dtype.kind in "fc" else cast == array
    if not fits.all():
        raise ValueError(f"expected {dtype}, got {array[~fits][0]}")
    return cast


def _as_numpy(output: np.ndarray | Tensor, name: str) -> np.ndarray:
    if not isinstance(output, Tensor):
        return output
    if output.dtype != "bfloat16":
        raise UnsupportedError(f"output {name} is {output.dtype}, which NumPy lacks")
    return (output.bits.astype(np.uint32) << 16).view(np.float32)
