"""The two forms in which Hugging Face's transformers registers its caches with PyTorch.

In the first, a DynamicCache has the children `key_cache` and `value_cache`, which are lists. In the
second, any cache's children are its tensors, and a *layout* says where in the object each one lies.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._record import Record

_LAYER_FIELDS = {"key_cache": "keys", "value_cache": "values"}


class ModelOutput(Record):
    """As in transformers, a field also goes by its number, and `cache` by its former name."""

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, int):
            return list(dict.values(self))[key]
        if key == "past_key_values" and "cache" in self:
            return self["cache"]
        raise KeyError(key)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the result has no {name}, only {list(self)}") from None


def is_model_output(kind: str) -> bool:
    return kind.startswith("transformers.") and "Output" in kind


def lists_of_layers(cache: Any, keys: Sequence[Any]) -> list[Any] | None:
    """The children in the first form, or None if it is no such cache."""
    if set(keys) != set(_LAYER_FIELDS) or not hasattr(cache, "layers"):
        return None
    fields = ([getattr(layer, _LAYER_FIELDS[key], None) for layer in cache.layers] for key in keys)
    return [[tensor for tensor in field if tensor is not None] for field in fields]


def is_layout(context: Any) -> bool:
    return isinstance(context, dict) and context.get("_t") == "obj"


def _parts(layout: Any) -> tuple[str, Any]:
    """Its kind, and its parts by key. A kind without any has None for them."""
    if isinstance(layout, list):
        return "list", dict(enumerate(layout))
    if not isinstance(layout, dict):
        return "constant", None
    kind = layout.get("_t", "dict")
    if kind == "seq":
        return "list", dict(enumerate(layout["v"]))
    if kind in ("items", "map"):
        return "dict", dict(layout["v"])
    return kind, {"dict": layout, "obj": layout.get("s")}.get(kind)


def _walk(layout: Any, value: Any, path: str) -> Iterator[tuple[int, Any]]:
    kind, parts = _parts(layout)
    if kind in ("tensor", "sym"):
        yield layout["i"], value
    elif kind == "constant":
        if hasattr(value, "__dlpack__") or value != layout:
            shown = "a tensor" if hasattr(value, "__dlpack__") else repr(value)
            raise TypeError(f"{path}: the model was exported with {layout!r} here, and got {shown}")
    elif parts is not None:
        given = vars(value) if kind == "obj" and not isinstance(value, Mapping) else value
        given = dict(enumerate(given)) if kind == "list" else dict(dict.items(given))
        if given.keys() != parts.keys() and (kind != "obj" or parts.keys() - given.keys()):
            raise TypeError(f"{path}: expected the entries {list(parts)}, got {list(given)}")
        for key, part in parts.items():
            step = f".{key}" if kind == "obj" else f"[{key!r}]"
            yield from _walk(part, given[key], path + step)


def tensors_in(layout: Any, cache: Any, path: str) -> list[Any]:
    """The children in the second form. All else in a cache was compiled in, and must not differ."""
    if not isinstance(cache, Mapping) and not hasattr(cache, "__dict__"):
        raise TypeError(f"{path}: expected a cache, got {type(cache).__name__}")
    found = dict(_walk(layout, cache, path))
    return [found[index] for index in sorted(found)]


def rebuilt(layout: Any, tensors: Sequence[Any]) -> Any:
    """A cache of the second form, with a Record for each of its objects."""
    kind, parts = _parts(layout)
    if kind in ("tensor", "sym"):
        return tensors[layout["i"]]
    if parts is None:
        return layout if kind == "constant" else None
    items = {key: rebuilt(part, tensors) for key, part in parts.items()}
    return list(items.values()) if kind == "list" else Record(items) if kind == "obj" else items
