"""How a model's arguments and results nest, from the pytree specs that PyTorch recorded."""

import json
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from typing import Any

from . import _caches, _named_tuples
from ._record import Record

_DICTS = ("builtins.dict", "collections.OrderedDict", "collections.defaultdict")
_LISTS = ("builtins.list", "collections.deque")


@dataclass(frozen=True)
class Tree:
    """A leaf if `kind` is None. Children have `keys`, or else are only numbered."""

    kind: str | None = None
    children: tuple["Tree", ...] = ()
    keys: tuple[Any, ...] | None = None
    absent: tuple[str, ...] = ()  # The fields of a dataclass that are None.
    layout: Any = None  # Of a Hugging Face cache, if it has one.
    named_tuple: Callable[[Any], Any] | None = None  # Makes it from its items.

    @staticmethod
    def parse(spec: bytes, fields: Mapping[str, Sequence[str]] | None = None) -> "Tree | None":
        """`fields` are those of named tuples, by the names of their classes."""
        try:
            return _parse_node(json.loads(spec)[1], fields or {})
        except (ValueError, LookupError, TypeError, RecursionError):
            return None

    def count_leaves(self) -> int:
        return 1 if self.kind is None else sum(child.count_leaves() for child in self.children)

    def leaves(self, value: Any, path: str) -> list[tuple[str, Any]]:
        """Each with its path."""
        if self.kind is None:
            return [(path, value)]
        keys = self.keys if self.keys is not None else range(len(self.children))
        parts = zip(keys, self.children, self._items(value, path), strict=True)
        return [
            leaf for key, child, item in parts for leaf in child.leaves(item, f"{path}[{key!r}]")
        ]

    def _items(self, value: Any, path: str) -> Sequence[Any]:
        if self.layout is not None:
            return _caches.tensors_in(self.layout, value, path)
        if self.keys is None:
            if not isinstance(value, Sequence) or len(value) != len(self.children):
                count = len(self.children)
                raise TypeError(f"{path}: expected a sequence of {count}, got {_brief(value)}")
            return value
        if isinstance(value, Mapping):
            if set(value) == set(self.keys):
                return [value[key] for key in self.keys]
        elif self.kind not in _DICTS and all(hasattr(value, str(key)) for key in self.keys):
            for name in self.absent if is_dataclass(value) else ():
                if getattr(value, name, None) is not None:
                    raise TypeError(f"{path}: the model was exported with None for {name}")
            return [getattr(value, key) for key in self.keys]
        elif lists := _caches.lists_of_layers(value, self.keys):
            return lists
        raise TypeError(f"{path}: expected the keys {list(self.keys)}, got {_brief(value)}")

    def unflatten(self, leaves: Iterator[Any]) -> Any:
        if self.kind is None:
            return next(leaves)
        items = [child.unflatten(leaves) for child in self.children]
        if self.layout is not None:
            return _caches.rebuilt(self.layout, items)
        if self.keys is None:
            return items if self.kind in _LISTS else (self.named_tuple or tuple)(items)
        fields = dict(zip(self.keys, items, strict=True)) | dict.fromkeys(self.absent)
        if self.kind in _DICTS:
            return fields
        return (_caches.ModelOutput if _caches.is_model_output(self.kind) else Record)(fields)

    def builder(self, first: int) -> Callable[[list[Any]], Any]:
        """A quick `unflatten` for the leaves of a list from its item `first` on."""
        if self.kind is None:
            return operator.itemgetter(first)
        if first == 0 and all(child.kind is None for child in self.children):
            if self.kind == "builtins.tuple" or self.named_tuple:
                return self.named_tuple or tuple
            if self.kind in _DICTS and self.keys is not None:
                return lambda leaves: dict(zip(self.keys or (), leaves, strict=True))
        return lambda leaves: self.unflatten(iter(leaves[first:]))


def _brief(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"the keys {list(value)}"
    return f"one of {len(value)}" if isinstance(value, list | tuple) else type(value).__name__


def _parse_node(node: Mapping[str, Any], fields: Mapping[str, Sequence[str]]) -> Tree:
    children = tuple(_parse_node(child, fields) for child in node["children_spec"])
    name = node["context"] if node["type"] == "collections.namedtuple" else node["type"]
    if name and (make := _named_tuples.maker_of(name, len(children), fields)):
        return Tree(node["type"], children, named_tuple=make)
    keys, absent = node["context"], []
    if isinstance(keys, str) and keys.startswith(("[", "{")):
        keys = json.loads(keys)
    if _caches.is_layout(keys):
        return Tree(node["type"], children, layout=keys)
    if isinstance(keys, dict):  # A defaultdict.
        keys = keys.get("dict_context")
    if isinstance(keys, list) and len(keys) == 2 and isinstance(keys[0], list):  # A dataclass.
        # Another class may keep anything there, as transformers' caches do their window sizes.
        keys, rest = keys
        absent = [name for name in rest if isinstance(name, str)] if isinstance(rest, list) else []
    if not isinstance(keys, list) or len(keys) != len(children):
        return Tree(node["type"], children)
    return Tree(node["type"], children, tuple(keys), tuple(absent))
