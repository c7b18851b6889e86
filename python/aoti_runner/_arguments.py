"""Picks the tensors out of a call, and holds its other arguments to what was compiled in."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._errors import InvalidArgumentError
from ._pytree import Tree
from ._tensors import BUFFERS

# Stands for a value that a call leaves out, or that the package does not record.
_UNKNOWN: Any = object()


def encode_constant(value: Any) -> dict[str, Any]:
    """For the contract. It is empty for a value that PyTorch does not take as a constant."""
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(float(value))}
    return {"value": value} if value is None or isinstance(value, int | float | str) else {}


def _decode_constant(entry: Mapping[str, Any]) -> Any:
    return float(entry["float"]) if "float" in entry else entry.get("value", _UNKNOWN)


def _is_array(value: Any) -> bool:
    return hasattr(value, "__dlpack__") or isinstance(value, BUFFERS)


def _is_same(given: Any, compiled: Any) -> bool:
    if isinstance(given, np.floating) and isinstance(compiled, float):
        compiled = float(type(given)(compiled))
    given, compiled = (x.item() if isinstance(x, np.generic) else x for x in (given, compiled))
    if isinstance(compiled, float) and not isinstance(given, bool):
        return isinstance(given, int | float) and repr(float(given)) == repr(float(compiled))
    kinds = (bool, int, str)
    is_alike = all(isinstance(given, kind) == isinstance(compiled, kind) for kind in kinds)
    return is_alike and not _is_array(given) and bool(given == compiled)


def _shown(value: Any) -> str:
    return "a tensor" if _is_array(value) else repr(value)


@dataclass(frozen=True)
class _Parameter:
    """One of the module's.

    Attributes:
        tree: How the example's argument nests. None if the example left it out.
        first_leaf: The number of its first leaf among all of the example's.
        alias: The name that a stock package gives it.
    """

    name: str
    tree: Tree | None
    first_leaf: int = 0
    default: Any = _UNKNOWN
    alias: str = ""


class Arguments:
    """A leaf is what remains of the arguments once lists and dicts are taken apart.

    Args:
        spec: How the example's arguments nest.
        places: For each input, the first and the last leaf that it may be; -1 if unknown.
        contract: What `export` recorded, or None for a stock package.

    Attributes:
        num_flat: The number of arguments if each is one input, in order, and otherwise -1.
    """

    def __init__(self, spec: bytes, places: Sequence[tuple[int, int]], contract: Any):
        tree = Tree.parse(spec)
        if tree is None or len(tree.children) != 2 or tree.count_leaves() < len(places):
            tree = Tree("", (Tree("", (Tree(),) * len(places)), Tree("")))
        positional, keywords = tree.children
        names = (*(f"input{i}" for i in range(len(positional.children))), *(keywords.keys or ()))
        self._parameters: list[_Parameter] = []
        count = 0
        for name, child in zip(names, positional.children + keywords.children, strict=False):
            self._parameters.append(_Parameter(name, child, count))
            count += child.count_leaves()
        self._num_leaves = count
        self._num_inputs = len(places)
        self._lacks_names = bool(positional.children)
        self._constants: dict[int, Any] = {}
        self._is_recorded = contract is not None
        # Each is one way in which the inputs may lie among the leaves.
        self._placements: list[Sequence[int]] = []
        if contract is not None:
            self._read_contract(contract["call"])
        elif count == len(places):
            self._placements = [range(count)]
        elif not places or places[0][0] >= 0:
            shifts = range(places[0][1] - places[0][0] + 1 if places else 1)
            self._placements = [[first + shift for first, _ in places] for shift in shifts]
        is_flat = count == len(places) and all(
            each.tree == Tree() and each.first_leaf == index
            for index, each in enumerate(self._parameters[:count])
        )
        self.num_flat = count if is_flat else -1
        self._flat_names = [each.name for each in self._parameters[: max(self.num_flat, 0)]]

    def _read_contract(self, call: Mapping[str, Any]) -> None:
        exported = self._parameters
        self._parameters = []
        for entry in call["parameters"]:
            index = entry["argument"]
            base = _Parameter("", None) if index is None else exported[index]
            default = _decode_constant(entry["default"])
            self._parameters.append(
                replace(base, name=entry["name"], default=default, alias=base.name)
            )
        self._constants = {each["leaf"]: _decode_constant(each) for each in call["constants"]}
        self._placements = [[i for i in range(self._num_leaves) if i not in self._constants]]
        self._lacks_names = False

    def tensors(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Sequence[Any]:
        """Returns the model's inputs. Any argument may come by position."""
        if len(args) + len(kwargs) == self.num_flat:
            try:
                return [*args, *map(kwargs.__getitem__, self._flat_names[len(args) :])]
            except KeyError:
                pass
        leaves = [("", _UNKNOWN)] * self._num_leaves
        for parameter, value in zip(self._parameters, self._bind(args, kwargs), strict=True):
            if parameter.tree is None:
                self._hold(parameter.name, value, parameter.default)
                continue
            found = parameter.tree.leaves(value, parameter.name) if value is not _UNKNOWN else []
            leaves[parameter.first_leaf : parameter.first_leaf + len(found)] = found
        places = self._place(leaves)
        others = sorted(set(range(self._num_leaves)) - set(places))
        for leaf in others:
            self._hold(*leaves[leaf], self._constants.get(leaf, _UNKNOWN))
        # A stock package does not record them, so the first call speaks for it.
        for leaf in others:
            if leaves[leaf][1] is not _UNKNOWN:
                self._hold(*leaves[leaf], self._constants.setdefault(leaf, leaves[leaf][1]))
        self._placements = [places]
        return [leaves[leaf][1] for leaf in places]

    def _bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """A value for each parameter."""
        values = [*args, *(each.default for each in self._parameters[len(args) :])]
        problems = [f"it got {len(args)} arguments"] if len(values) > len(self._parameters) else []
        index_of = {each.alias: i for i, each in enumerate(self._parameters) if each.alias}
        index_of |= {each.name: i for i, each in enumerate(self._parameters)}
        given = set(range(len(args)))
        for name, value in kwargs.items():
            index = index_of.get(name)
            if index is None or index in given:
                problems.append(f"{name} is {'unknown' if index is None else 'given twice'}")
            else:
                given.add(index)
                values[index] = value
        problems[:0] = [
            f"{each.name} is missing"
            for index, each in enumerate(self._parameters)
            if index not in given and self._is_needed(each)
        ]
        if not problems:
            return values
        hint = ""
        if self._lacks_names and kwargs.keys() - index_of.keys():
            hint = ". PyTorch keeps only the names of those that were exported as keywords"
        raise TypeError(f"the model takes {self._listing()}: {'; '.join(problems)}{hint}")

    def _listing(self) -> str:
        return f"({', '.join(each.name for each in self._parameters if each.tree is not None)})"

    def _is_needed(self, parameter: _Parameter) -> bool:
        """One that holds no tensor was compiled in, so a call may leave it out."""
        if parameter.tree is None or not self._placements:
            return False
        own = range(parameter.first_leaf, parameter.first_leaf + parameter.tree.count_leaves())
        return all(any(leaf in own for leaf in places) for places in self._placements)

    def _place(self, leaves: Sequence[tuple[str, Any]]) -> Sequence[int]:
        """The leaves that are the inputs."""
        arrays = [leaf for leaf, (_, value) in enumerate(leaves) if _is_array(value)]
        if len(self._placements) == 1:
            return self._placements[0]
        for places in self._placements or [arrays]:
            scalars = [leaf for leaf in places if isinstance(leaves[leaf][1], np.generic)]
            if len(places) == self._num_inputs and set(places) == {*arrays, *scalars}:
                return places
        given = ", ".join(leaves[leaf][0] for leaf in arrays)
        raise TypeError(
            f"the model takes {self._listing()}, with {self._num_inputs} tensors; it was not "
            f"exported with those in the places of this call's: ({given})"
        )

    def _hold(self, name: str, given: Any, compiled: Any) -> None:
        """Raises unless a constant has the value that the model was compiled with."""
        if given is _UNKNOWN or given is compiled:
            return
        if compiled is _UNKNOWN:
            if not self._is_recorded and not _is_array(given):
                return
            reason = "the model was not exported with that"
        elif _is_same(given, compiled):
            return
        elif self._is_recorded:
            reason = f"the model was compiled with {compiled!r}"
        else:
            reason = f"an earlier call gave {compiled!r}, and the model was compiled with one value"
        raise InvalidArgumentError(
            f"argument {name}: got {_shown(given)}, but {reason}. Only what was a tensor in the "
            "example can change; export the model again"
        )
