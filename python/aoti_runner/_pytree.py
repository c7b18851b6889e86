"""How a model's arguments and results nest, from the pytree specs that PyTorch recorded."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_DICTS = ("builtins.dict", "collections.OrderedDict", "collections.defaultdict")
_LISTS = ("builtins.list", "collections.deque")


class Record(dict[str, Any]):
    """Stands in for a class that the model returns. Its fields are keys and attributes."""

    def __getattribute__(self, name: str) -> Any:
        # A field such as `values` comes before the method of that name.
        return self[name] if name in self else super().__getattribute__(name)


@dataclass(frozen=True)
class Tree:
    """A leaf if `kind` is None. Children have `keys`, or else are only numbered."""

    kind: str | None = None
    children: tuple["Tree", ...] = ()
    keys: tuple[Any, ...] | None = None
    absent: tuple[str, ...] = ()  # The fields of a dataclass that are None.

    @staticmethod
    def parse(spec: bytes) -> "Tree | None":
        try:
            return _parse_node(json.loads(spec)[1])
        except (ValueError, LookupError, TypeError, RecursionError):
            return None

    def count_leaves(self) -> int:
        return 1 if self.kind is None else sum(child.count_leaves() for child in self.children)

    def flatten(self, value: Any, path: str, leaves: list[Any]) -> None:
        if self.kind is None:
            leaves.append(value)
            return
        keys = self.keys if self.keys is not None else range(len(self.children))
        for key, child, item in zip(keys, self.children, self._items(value, path), strict=True):
            child.flatten(item, f"{path}[{key!r}]", leaves)

    def _items(self, value: Any, path: str) -> Sequence[Any]:
        if self.keys is None:
            if not isinstance(value, Sequence) or len(value) != len(self.children):
                count = len(self.children)
                raise TypeError(f"{path}: expected a sequence of {count}, got {_brief(value)}")
            return value
        if isinstance(value, Mapping):
            if set(value) == set(self.keys):
                return [value[key] for key in self.keys]
        elif self.kind not in _DICTS and all(hasattr(value, str(key)) for key in self.keys):
            return [getattr(value, key) for key in self.keys]
        raise TypeError(f"{path}: expected the keys {list(self.keys)}, got {_brief(value)}")

    def unflatten(self, leaves: Iterator[Any]) -> Any:
        if self.kind is None:
            return next(leaves)
        items = [child.unflatten(leaves) for child in self.children]
        if self.keys is None:
            return items if self.kind in _LISTS else tuple(items)
        fields = dict(zip(self.keys, items, strict=True)) | dict.fromkeys(self.absent)
        return fields if self.kind in _DICTS else Record(fields)


def _brief(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"the keys {list(value)}"
    return f"one of {len(value)}" if isinstance(value, list | tuple) else type(value).__name__


def _parse_node(node: Mapping[str, Any]) -> Tree:
    children = tuple(map(_parse_node, node["children_spec"]))
    keys, absent = node["context"], []
    if isinstance(keys, str) and keys.startswith(("[", "{")):
        keys = json.loads(keys)
    if isinstance(keys, dict):  # A defaultdict.
        keys = keys.get("dict_context")
    if isinstance(keys, list) and len(keys) == 2 and isinstance(keys[0], list):  # A dataclass.
        # Another class may keep anything there, as transformers' caches do their window sizes.
        keys, rest = keys
        absent = [name for name in rest if isinstance(name, str)] if isinstance(rest, list) else []
    if not isinstance(keys, list) or len(keys) != len(children):
        return Tree(node["type"], children)
    return Tree(node["type"], children, tuple(keys), tuple(absent))


class Parameters:
    """Matches the arguments of a call to those that the model was exported with."""

    def __init__(self, spec: bytes, input_names: Sequence[str]) -> None:
        num_inputs = len(input_names)
        tree = Tree.parse(spec)
        if tree is None or len(tree.children) != 2 or tree.count_leaves() < num_inputs:
            tree = Tree("", (Tree("", (Tree(),) * num_inputs), Tree("")))
        positional, keywords = tree.children
        self._trees = (*positional.children, *keywords.children)
        self._keywords = keywords.keys or ()
        self._names = (*(f"input{i}" for i in range(len(positional.children))), *self._keywords)
        # A keyword that holds no tensor was compiled in, so a call may leave it out.
        self._optional = {
            keyword
            for keyword in self._keywords
            if not any(f"{name}.".startswith(f"{keyword}.") for name in input_names)
        }
        self._num_inputs = num_inputs
        self._is_flat = all(child.kind is None for child in self._trees)

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Sequence[Any]:
        """Returns every leaf, the constants among them too. Any argument may come by position."""
        if self._is_flat and not kwargs and len(args) == len(self._names):
            return args
        rest = set(self._names[len(args) :])
        if len(args) > len(self._names) or not rest - self._optional <= kwargs.keys() <= rest:
            raise TypeError(self._explain(len(args), kwargs, self._optional))
        leaves: list[Any] = []
        for index, (name, tree) in enumerate(zip(self._names, self._trees, strict=True)):
            if index < len(args) or name in kwargs:
                tree.flatten(args[index] if index < len(args) else kwargs[name], name, leaves)
        # Where the inputs have no names, only their count shows that one was left out.
        if len(leaves) < self._num_inputs:
            raise TypeError(self._explain(len(args), kwargs, set()))
        return leaves

    def _explain(self, given: int, kwargs: Mapping[str, Any], optional: set[str]) -> str:
        rest = self._names[given:]
        problems = [f"{name} is missing" for name in rest if name not in {*kwargs, *optional}]
        for name in kwargs:
            if name not in rest:
                problems.append(f"{name} is {'given twice' if name in self._names else 'unknown'}")
        if given > len(self._names):
            problems.append(f"it got {given} arguments")
        hint = ""
        if len(self._keywords) < len(self._names) and set(kwargs) - set(self._names):
            hint = ". PyTorch keeps only the names of those that were exported as keywords"
        return f"the model takes ({', '.join(self._names)}): {'; '.join(problems)}{hint}"
