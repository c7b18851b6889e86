"""What a model takes and returns."""

from dataclasses import dataclass

from . import _abi
from ._cuda import device_name
from ._tensors import BY_NUMBER

_UNBOUNDED = 2**63 - 1


@dataclass(frozen=True)
class Dim:
    """One dimension of an input.

    Attributes:
        min: The least size.
        max: The greatest, or None if there is no bound.
        example: A valid size. The examples of all inputs agree with each other.
        expression: A dynamic size in terms of symbols that the inputs share, as "2*s0 + 1".
    """

    min: int
    max: int | None
    example: int
    expression: str | None

    def admits(self, size: int) -> bool:
        """Whether `size` is within the bounds."""
        return self.min <= size and (self.max is None or size <= self.max)

    def __str__(self) -> str:
        return str(self.min) if self.min == self.max else f"{self.min}..{self.max or ''}"


@dataclass(frozen=True)
class Input:
    """One tensor that the model takes. Without a signature, `dtype` and `dims` are None.

    Attributes:
        name: The argument's, with a dotted path if nested. A stock package calls a positional one
            "inputN".
        device: Where it must be: "cpu" or "cuda:N".
    """

    name: str
    dtype: str | None
    dims: tuple[Dim, ...] | None
    device: str = "cpu"

    def __str__(self) -> str:
        if self.dims is None:
            return self.name
        return f"{self.name}: {self.dtype}[{', '.join(map(str, self.dims))}]"


@dataclass(frozen=True)
class Output:
    """One tensor that the model returns. Each part is None where the package does not show it.

    Attributes:
        shape: A size that may vary from run to run is None.
    """

    dtype: str | None
    shape: tuple[int | None, ...] | None


@dataclass(frozen=True)
class Signature:
    """The inputs and the names of the outputs, in the flat order of `Model.run`.

    Attributes:
        incomplete_reason: Why dtypes and sizes are unknown, or None if they are known.
        device: Where the model runs.
        output_types: For each of `outputs`.
    """

    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]
    incomplete_reason: str | None
    device: str = "cpu"
    output_types: tuple[Output, ...] = ()

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.inputs))}) -> ({', '.join(self.outputs)})"


def _optional_text(raw: bytes | None) -> str | None:
    return None if raw is None else _abi.text(raw)


def _read_dim(dim: _abi.AotiDim) -> Dim:
    bound = None if dim.max == _UNBOUNDED else dim.max
    return Dim(dim.min, bound, dim.example, _optional_text(dim.expression))


def _read_input(info: _abi.AotiInputInfo) -> Input:
    if info.rank < 0:
        return Input(_abi.text(info.name), None, None, device_name(info.device))
    dims = tuple(_read_dim(info.dims[axis]) for axis in range(info.rank))
    return Input(_abi.text(info.name), BY_NUMBER[info.dtype].name, dims, device_name(info.device))


def _read_output(info: _abi.AotiOutputInfo) -> Output:
    sizes = (info.sizes[axis] for axis in range(info.rank))
    return Output(
        BY_NUMBER[info.dtype].name if info.dtype >= 0 else None,
        tuple(size if size >= 0 else None for size in sizes) if info.rank >= 0 else None,
    )


def read_signature(raw: _abi.AotiSignature) -> Signature:
    return Signature(
        tuple(_read_input(raw.inputs[i].contents) for i in range(raw.num_inputs)),
        tuple(_abi.text(raw.outputs[i].contents.name) for i in range(raw.num_outputs)),
        _optional_text(raw.incomplete_reason),
        device_name(raw.device),
        tuple(_read_output(raw.outputs[i].contents) for i in range(raw.num_outputs)),
    )
