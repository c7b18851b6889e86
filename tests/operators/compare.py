"""Decides whether the runtime's results are PyTorch's."""

from collections.abc import Callable
from typing import Any

import torch

from tests.operators.calls import Call, describe

_TOLERANCES = {
    torch.float64: 1e-9,
    torch.complex128: 1e-9,
    torch.float32: 2e-5,
    torch.complex64: 2e-5,
    torch.float16: 2e-3,
    torch.complex32: 2e-3,
    torch.bfloat16: 1.6e-2,
}
# Where rounding errors exceed the tolerance, ours may be this many times PyTorch's own.
_ERROR_RATIO = 8


class MismatchError(Exception):
    """The runtime's result is not PyTorch's."""


def widen(tensor: torch.Tensor) -> torch.Tensor:
    if tensor._is_zerotensor():  # It has no memory to compare.
        tensor = torch.zeros(tensor.shape, dtype=tensor.dtype)
    if tensor.is_complex():
        return tensor.to(torch.complex128)
    return tensor.to(torch.float64) if tensor.is_floating_point() else tensor


def check_geometry(actual: Any, expected: Any) -> None:
    """Compares dtypes, sizes, and the strides that address anything."""
    if not isinstance(expected, torch.Tensor):
        if isinstance(actual, torch.Tensor) or actual != expected:
            raise MismatchError(f"got {describe(actual)}, expected {expected}")
        return
    if actual is None or (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise MismatchError(f"got {describe(actual)}, expected {describe(expected)}")
    strides = zip(expected.shape, actual.stride(), expected.stride(), strict=True)
    if expected.numel() > 0 and any(size > 1 and a != b for size, a, b in strides):
        raise MismatchError(f"got strides {actual.stride()}, expected {expected.stride()}")


def check_values(
    actual: torch.Tensor, expected: torch.Tensor, precise: Callable[[], Any] = lambda: None
) -> None:
    """`precise` gives the same result computed in double precision, or None."""
    tolerance = _TOLERANCES.get(expected.dtype, 0)
    actual, expected = widen(actual), widen(expected)
    if torch.equal(actual, expected):
        return
    wrong = (actual != expected) & ~(actual.isnan() & expected.isnan())
    if tolerance and wrong.any():
        # Sums cancel, so an element may be off by a share of the tensor's typical magnitude.
        magnitude = expected.abs().nan_to_num(0, 0, 0)
        allowed = tolerance * (magnitude + magnitude.median().clamp(min=0.1))
        wrong &= ~((actual - expected).abs() <= allowed)
        if wrong.any() and (exact := precise()) is not None and exact.shape == expected.shape:
            rounding = (expected - exact).abs().nan_to_num(0, 0, 0).max()
            wrong &= ~((actual - exact).abs() <= allowed + _ERROR_RATIO * rounding)
    if wrong.any():
        at = tuple(wrong.nonzero()[0].tolist())
        raise MismatchError(
            f"{int(wrong.sum())} of {wrong.numel()} elements differ; "
            f"at {list(at)} got {actual[at].item()}, expected {expected[at].item()}"
        )


# A rule serves an operator with more than one right answer. It checks what it must of the
# results, and returns the pairs of ours and PyTorch's that remain to be compared by value.
Pairs = list[tuple[Any, Any]]
Rule = Callable[[Call, list[Any], list[Any]], Pairs]


def _every_result(_call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    return list(zip(actual, expected, strict=True))


def _no_values(_call: Call, _actual: list[Any], _expected: list[Any]) -> Pairs:
    return []


def _selection(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    """Values and their indices, where any of several equal elements may be chosen."""
    if call.arguments.get("stable") or call["self"].dim() == 0:
        return _every_result(call, actual, expected)
    source, dim = call["self"], call["dim"]
    values, indices, wanted = actual[0], actual[1], expected[0]
    if values.dim() < source.dim():
        values, indices, wanted = (x.unsqueeze(dim) for x in (values, indices, wanted))
    if (indices.sort(dim).values.diff(dim=dim) == 0).any():
        raise MismatchError("an index is repeated")
    chosen = source.gather(dim, indices)
    if not call.arguments.get("sorted", True):
        return [(values.sort(dim).values, wanted.sort(dim).values), (chosen, values)]
    return [(values, wanted), (chosen, values)]


def _orthonormal(columns: torch.Tensor) -> tuple[Any, Any]:
    gram = widen(columns).mH @ widen(columns)
    return (gram + 1).to(columns.dtype), (torch.eye(gram.shape[-1]) + 1).to(columns).expand_as(gram)


def _product(matrix: torch.Tensor, *factors: torch.Tensor) -> tuple[Any, Any]:
    """Pairs a matrix with the product of its factors, both moved away from zero by its norm."""
    product = widen(factors[0]).to(widen(matrix).dtype)
    for factor in factors[1:]:
        product = product @ widen(factor).to(product.dtype)
    norm = torch.linalg.matrix_norm(widen(matrix), keepdim=True)
    return (product + 2 * norm).to(matrix.dtype), (matrix + 2 * norm).to(matrix.dtype)


def _eigh(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    values, vectors = actual
    if not call.arguments.get("compute_v", True):
        return [(values, expected[0])]
    matrix = (expected[1] * expected[0].unsqueeze(-2)) @ expected[1].mH
    product = _product(matrix, vectors, values.diag_embed(), vectors.mH)
    return [(values, expected[0]), _orthonormal(vectors), product]


def _eig(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    """Eigenvalues come in any order, so each is paired with the nearest on the other side."""
    values, wanted = actual[0], expected[0]
    if values.numel() == 0:
        return []
    distances = (values.unsqueeze(-1) - wanted.unsqueeze(-2)).abs()
    pairs = [
        (values, wanted.gather(-1, distances.argmin(-1))),
        (values.gather(-1, distances.argmin(-2)), wanted),
    ]
    if len(actual) > 1:
        vectors = actual[1]
        pairs.append(_product(vectors * values.unsqueeze(-2), call["self"], vectors))
        pairs.append((vectors.norm(dim=-2), expected[1].norm(dim=-2)))
    return pairs


def _svd(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    u, s, vh = actual
    if not call.arguments.get("compute_uv", True):
        return [(s, expected[1])]
    rank = s.shape[-1]
    product = _product(call["A"], u[..., :rank], s.diag_embed(), vh[..., :rank, :])
    return [(s, expected[1]), _orthonormal(u), _orthonormal(vh.mH), product]


def _qr(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    q, r = actual
    pairs = [(r.abs(), expected[1].abs())]
    return pairs if call["mode"] == "r" else [*pairs, _orthonormal(q), _product(call["A"], q, r)]


def _matrix_exp(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    """PyTorch accepts 16-bit floats but answers NaN, so its float32 result stands in."""
    if expected[0].element_size() > 2:
        return _every_result(call, actual, expected)
    return [(actual[0], call["self"].float().matrix_exp().to(expected[0].dtype))]


def _scaled_mm(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    """A sum that cancels exactly is 0. On some CPUs PyTorch scales first, and leaves a residue."""
    if call["bias"] is not None:
        return _every_result(call, actual, expected)
    cancels = widen(call["self"]) @ widen(call["mat2"]) == 0
    return [(actual[0], widen(expected[0]).masked_fill(cancels, 0).to(expected[0].dtype))]


def _hyperbolic(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    """PyTorch's vector code overflows a little early, where the answer is e^|x| / 2 and finite."""
    if expected[0].dtype != torch.float64:
        return _every_result(call, actual, expected)
    root = (call["self"].abs() / 2).exp()
    largest = (root / 2 * root).copysign(expected[0])
    return [(actual[0], torch.where(expected[0].isinf(), largest, expected[0]))]


def _area_resize(call: Call, actual: list[Any], expected: list[Any]) -> Pairs:
    """PyTorch's weights are float32, even for float64."""
    if expected[0].dtype != torch.float64:
        return _every_result(call, actual, expected)
    return [(actual[0].float(), expected[0].float())]


_RULES: dict[Rule, str] = {
    # Uninitialised, or random with a stream that is not PyTorch's.
    _no_values: """empty.memory_format empty_like empty_strided new_empty new_empty_strided
        resize resize_ resize_as_
        bernoulli_.float exponential native_dropout""",
    _selection: "sort sort.stable topk kthvalue mode median.dim nanmedian.dim",
    _eigh: "_linalg_eigh linalg_eigh",
    _eig: "linalg_eig linalg_eigvals _linalg_eigvals",
    _svd: "_linalg_svd linalg_svd",
    _qr: "linalg_qr",
    _matrix_exp: "linalg_matrix_exp",
    _hyperbolic: "sinh cosh",
    _area_resize: "_upsample_inter_area2d",
    _scaled_mm: "_scaled_mm _scaled_mm.out",
}
_RULE_OF = {f"aten::{op}": rule for rule, ops in _RULES.items() for op in ops.split()}

# Results that only the backward pass reads.
_UNUSED_RESULTS = {
    "aten::_linalg_solve_ex": {1, 2},
    "aten::_linalg_det": {1, 2},
    "aten::_linalg_slogdet": {2, 3},
    "aten::mkldnn_rnn_layer": {3},
    "aten::_ctc_loss": {1},
    "aten::_ctc_loss.Tensor": {1},
}


def compare(
    op_name: str, call: Call, actual: list[Any], expected: list[Any], precise: Callable[[], Any]
) -> None:
    """Raises MismatchError. `precise` gives the results in double precision, or None."""
    if len(actual) != len(expected):
        raise MismatchError(f"got {len(actual)} results, expected {len(expected)}")
    unused = _UNUSED_RESULTS.get(op_name, set())
    rule = _RULE_OF.get(op_name, _every_result)
    index = 0

    def precise_result() -> Any:
        results = precise() if rule is _every_result else None
        return results and results[index]

    try:
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            if index not in unused:
                check_geometry(*pair)
        for index, (ours, theirs) in enumerate(rule(call, actual, expected)):
            if index not in unused and isinstance(theirs, torch.Tensor):
                check_values(ours, theirs, precise_result)
    except MismatchError as error:
        raise MismatchError(f"result {index}: {error}") from None
