"""The classes of the named tuples that models return. A package has only their names."""

import collections
import functools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

_OF_OPERATORS = "torch.return_types."
_OPERATORS_BY_FIELDS = {
    "values indices": "cummax cummin kthvalue max median min mode nanmedian sort topk",
    "min max": "aminmax",
    "mantissa exponent": "frexp",
    "a tau": "geqrf",
    "hist bin_edges": "histogram histogramdd",
    "L info": "linalg_cholesky_ex",
    "eigenvalues eigenvectors": "linalg_eig linalg_eigh",
    "inverse info": "linalg_inv_ex",
    "LD pivots": "linalg_ldl_factor",
    "LD pivots info": "linalg_ldl_factor_ex",
    "solution residuals rank singular_values": "linalg_lstsq",
    "P L U": "linalg_lu lu_unpack",
    "LU pivots": "linalg_lu_factor",
    "LU pivots info": "linalg_lu_factor_ex",
    "U H": "linalg_polar",
    "Q R": "linalg_qr qr",
    "sign logabsdet": "linalg_slogdet slogdet",
    "result info": "linalg_solve_ex",
    "U S Vh": "linalg_svd",
    "U S V": "svd",
    "solution cloned_coefficient": "triangular_solve",
}
_FIELDS = {
    _OF_OPERATORS + operator + suffix: fields.split()
    for fields, operators in _OPERATORS_BY_FIELDS.items()
    for operator in operators.split()
    for suffix in ("", "_out")
}


def _own_class(name: str) -> Any:
    """The user's class, if this process has it already. Nothing is imported."""
    registered = getattr(
        sys.modules.get("torch.utils._pytree"), "SERIALIZED_TYPE_TO_PYTHON_TYPE", {}
    )
    module, _, attribute = name.rpartition(".")
    found = registered.get(name) or getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
    is_named = isinstance(found, type) and issubclass(found, tuple) and hasattr(found, "_fields")
    return found if is_named else None


def _rebuilt(name: str, fields: tuple[str, ...], items: Iterable[Any]) -> Any:
    return _stand_in(name, fields)._make(items)


@functools.cache
def _stand_in(name: str, fields: tuple[str, ...]) -> Any:
    make_class: Any = collections.namedtuple
    kind = make_class("Result", fields, rename=True)
    kind.__name__ = kind.__qualname__ = name.rpartition(".")[2]
    kind.__reduce__ = lambda self: (_rebuilt, (name, fields, tuple(self)))
    return kind


def maker_of(
    name: str, length: int, recorded: Mapping[str, Sequence[str]]
) -> Callable[[Iterable[Any]], Any] | None:
    """What makes that named tuple from its items, or None if its fields are unknown.

    Args:
        recorded: The fields that `export` saw, by name.
    """
    fields = tuple(recorded.get(name) or _FIELDS.get(name) or [])
    kind = _own_class(name)
    if kind is None or (fields and kind._fields != fields):
        kind = _stand_in(name, fields) if fields else None
    return kind._make if kind and len(kind._fields) == length else None
